# The sparse RL baseline. The demos give it only the scales of states and actions.
alpha: 0
clone_updates: 0
fresh_spread: 2.0
arms: 128
averaging: 0.7
max_kl: 0.05
kl_tightening: 0.004
minibatch: 1280
policy_epochs: 3
critic_epochs: 3
policy_rate: 0.001

tasks:
  gymnasium: {arms: 32, minibatch: 256}
