# `trgail expert`: PPO from scratch, with the task's shaped reward in the place of log D.
alpha: 0.5
fade_imitation: false
arms: 128
max_steps: 3000000
stop_at: 0.98
averaging: 0.7
clone_updates: 0
cloned_spread: 1.0
critic_warmup: 0
max_kl: 0.05
kl_tightening: 0.004
minibatch: 1280
policy_epochs: 3
critic_epochs: 3
policy_rate: 0.001
vary: null
discount: 0.99
judge_outcome: false
cut_short: false

tasks:
  pusher: {fresh_spread: 2.0}
  thrower: {alpha: 0.25}
  gymnasium: {arms: 32, minibatch: 256}
