trgail_format_version: 1
task: pusher
seed: 0
demos:
  path: demos.hdf5
  count: 1
  digest: c02514be8c6ff58bd94ab254149019c3
  success: 0.0
settings:
  alpha: 0.5
  fade_imitation: true
  arms: 512
  max_steps: 24000
  stop_at: 0.995
  keep: best
  averaging: 0.5
  activation: relu
  position_offsets: true
  policy_layers:
  - 4
  critic_layers:
  - 4
  discriminator_layers:
  - 4
  clone_updates: 5
  clone_noise: 0.1
  cloned_spread: 0.8
  fresh_spread: 1.0
  critic_warmup: 1
  discount: 0.96
  gae_lambda: 0.95
  clip: 0.2
  entropy: 0.0
  max_kl: 0.07
  kl_tightening: 0.03
  minibatch: 1280
  policy_epochs: 1
  critic_epochs: 1
  policy_rate: 0.002
  critic_rate: 0.003
  discriminator_updates: 10
  discriminator_batch: 256
  discriminator_noise: 0.3
  discriminator_rate: 0.002
  gradient_penalty: 1.0
steps: 100
success_topic: null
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
robot: null
press: false
sli_weights: false
versions:
  trgail: 0.1.0
  python: 3.11.7
  torch: 2.13.0+cpu
  mujoco: 4.2.0
  numpy: 2.4.6
  gymnasium: 1.4.0
  onnxruntime: 1.32.0
