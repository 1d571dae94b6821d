alpha: 0.5
arms: 128
max_steps: 3000000
stop_at: 0.995
keep: best
activation: relu
position_offsets: true
policy_layers: [64, 64]
critic_layers: [64, 64]
discriminator_layers: [64, 64]
clone_updates: 1500
clone_noise: 0.1
cloned_spread: 0.5
fresh_spread: 1.0
critic_warmup: 3
discount: 0.99
gae_lambda: 0.95
clip: 0.2
entropy: 0.0
max_kl: 0.06
minibatch: 1280
policy_epochs: 3
critic_epochs: 3
policy_rate: 0.001
critic_rate: 0.003
discriminator_updates: 10
discriminator_batch: 256
discriminator_noise: 0.2
discriminator_rate: 0.002
reward_floor: null
gradient_penalty: 1
averaging: 0.7
fading: 1
