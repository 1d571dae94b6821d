# What `--learner replay` changes. docs/reference/settings.md explains each key.
max_steps: 24000
discount: 0.96
critic_layers: [96, 96]
clone_updates: 2000
discriminator_noise: 0.3
vary: null  # It learns on the arm that it is for.

replay:
  updates_per_step: 1
  batch: 128
  demo_share: 0.25
  look_ahead: 3
  warmup: 5
  exploration: 0.3
  noise_memory: 0.7
  input_noise: 0.02
  cloning: 0.5
  anchor: 0.1
  rate: 0.001
  target_rate: 0.04
  averaging_rate: 0.008

tasks:
  franka_push: &position_control
    replay: {exploration: 0.2}
  franka_can: *position_control
  franka_peg: *position_control
  franka_upright: *position_control
  gymnasium:
    policy_layers: [128, 128]
    clone_noise: 0.05
    replay: {exploration: 0.2}
