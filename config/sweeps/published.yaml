# From the ten episodes of each task that the paper's first author published (akinose/trgail).
# They are not shipped: point `source` at your copy, in D4RL's layout with actions in Nm.
source: ../../../shared/data/published_demos/{task}.hdf5
demos: [10]
seeds: [0, 1, 2]

studies:
  published:
    tasks: [pusher, striker, thrower]
    methods: [bc, trgail, gail]
  departures:
    tasks: [striker]
    steps: 600000
    variants:
      defaults: {}
      no cloned start: {clone_updates: 0}
      no KL bound: {max_kl: null}
      plain discriminator: {discriminator_noise: 0, gradient_penalty: 0}
      imitation never fades: {fade_imitation: false}
      plain networks: {position_offsets: false, activation: tanh}
      last weights kept: {averaging: 0, keep: last}
      24 arms: {arms: 24}
      success alone after cloning: {alpha: 0}
  paper preset:
    tasks: [striker]
    steps: 600000
    preset: paper
