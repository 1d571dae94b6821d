# What every run starts from. docs/reference/settings.md explains each key.
alpha: 0.5
fade_imitation: true
arms: 128
max_steps: 4000000
stop_at: 0.995
keep: best
averaging: 0.7

activation: relu
position_offsets: true
policy_layers: [64, 64]
critic_layers: [64, 64]
discriminator_layers: [64, 64]

clone_updates: 1500
clone_noise: 0.1
cloned_spread: 0.9
fresh_spread: 1.0
critic_warmup: 3

discount: 0.99
gae_lambda: 0.95
clip: 0.2
entropy: 0.0
max_kl: 0.025
kl_tightening: 0.004
minibatch: 1280
policy_epochs: 3
critic_epochs: 3
policy_rate: 0.001
critic_rate: 0.003

discriminator_updates: 10
discriminator_batch: 256
discriminator_noise: 0.2
discriminator_rate: 0.002
gradient_penalty: 1.0

tasks:
  # It needs few updates, so it takes a wide batch, in which topics cost less for each arm.
  pusher:
    arms: 512
    max_steps: 3000000
    averaging: 0.5
    cloned_spread: 0.8
    critic_warmup: 1
    max_kl: 0.07
    kl_tightening: 0.03
    policy_epochs: 1
    critic_epochs: 1
    policy_rate: 0.002
  # The clone is nearly right, and a throw is easily spoilt, so it takes small steps.
  thrower:
    max_steps: 2000000
    cloned_spread: 0.4
    max_kl: 0.012
  # Any Gymnasium id. Its copies are stepped one by one, so there are few, and more updates for each step.
  gymnasium:
    arms: 16
    max_steps: 500000
    stop_at: 0.98
    cloned_spread: 0.5
    minibatch: 256
    policy_epochs: 5
    critic_epochs: 6
    critic_rate: 0.002
  # For arms that take positions. They are slow to simulate, so PPO makes more updates for each step.
  franka_push: &position_control
    max_steps: 1000000
    stop_at: 0.98
    arms: 64
    policy_layers: [128, 128]
    critic_layers: [128, 128]
    clone_updates: 4000
    clone_noise: 0.05
    cloned_spread: 0.5
    discount: 0.998
    judge_outcome: true
    max_kl: 0.04
    kl_tightening: 0.003
    policy_epochs: 5
    critic_epochs: 4
    critic_warmup: 2
    cut_short: true
    spread_decay: 0.003
    averaging: 0.85
    actions: hand
    # A task adds the ranges of its object's size and of its goal.
    vary:
      object_mass: [0.25, 4]
      friction: [0.7, 1.4]
      joint_friction: [0, 1.5]
      gravity_error: [0, 0.06]
      servo_lag: [0, 0.08]
      gripper_speed: [0.7, 2]
      gripper_bias: [0, 0.04]
      start_offset: [0, 0.06]
      pose_bias: [0.005, 0.014]
      pose_noise: [0, 0.005]
      pose_delay: [0, 0.15]
      pose_dropout: [0, 0.2]
      nominal_share: 0.3
      forbid_taps: true
  franka_can: *position_control
  franka_peg: {<<: *position_control, max_steps: 1600000}
  franka_upright: *position_control
