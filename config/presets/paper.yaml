# The TRGAIL paper's protocol with none of our additions. The paper used 500 demos.
alpha: 0.5
arms: 24
max_steps: 7200000

fade_imitation: false
stop_at: null
keep: last
averaging: 0
position_offsets: false
clone_updates: 0
max_kl: null
discriminator_noise: 0
gradient_penalty: 0
actions: joint
vary: null
cut_short: false
judge_outcome: false
spread_decay: 0

# The paper gives none of these, so they are PPO's usual ones.
activation: tanh
fresh_spread: 1.0
entropy: 0.001
minibatch: 300
policy_epochs: 5
critic_epochs: 5
policy_rate: 0.0003
critic_rate: 0.001
discriminator_updates: 2
discriminator_rate: 0.0003
