# The cloning baseline: no step in the environment, and a longer fit than TRGAIL's start needs.
max_steps: 0
clone_updates: 4000
clone_noise: 0.05
