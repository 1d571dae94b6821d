# What `--learner replay` changes. docs/settings.md explains each key.
max_steps: 24000
discount: 0.97
critic_layers: [128, 128]
discriminator_noise: 0.3

replay:
  updates_per_step: 1
  batch: 128
  demo_share: 0.25
  look_ahead: 5
  warmup: 5
  exploration: 0.2
  noise_memory: 0.7
  input_noise: 0.05
  cloning: 1.0
  anchor: 0.2
  rate: 0.001
  target_rate: 0.04
  averaging_rate: 0.004

tasks:
  pusher: {max_steps: 12000}
