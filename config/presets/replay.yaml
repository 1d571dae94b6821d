# What `--learner replay` changes. docs/reference/settings.md explains each key.
max_steps: 24000
discount: 0.98
policy_layers: [128, 128]
critic_layers: [64, 64]
clone_updates: 2000
clone_noise: 0.05
discriminator_updates: 5
discriminator_noise: 0.3
vary: null  # It learns on the arm that it is for.

replay:
  updates_per_step: 2
  batch: 128
  demo_share: 0.15
  look_ahead: 3
  warmup: 5
  exploration: 0.2
  noise_memory: 0.7
  input_noise: 0.02
  cloning: 0.7
  anchor: 0.3
  critic_weight: 0.8
  rate: 0.001
  target_rate: 0.04
  averaging_rate: 0.008
