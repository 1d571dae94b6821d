# The TRGAIL paper's table with our defaults, and how the demos' number and quality matter.
tasks: [pusher, striker, thrower]
seeds: [0, 1, 2]

studies:
  table:
    methods: [expert, random, bc, trgail, gail, sparse]
    demos: [500]
  number:
    tasks: [striker]
    methods: [bc, gail, trgail]
    demos: [1, 3, 10, 50, 500]
    steps: 600000
  quality:
    tasks: [striker]
    methods: [bc, gail, trgail]
    demos: [10]
    expert_steps: [400000, 800000, null]
    steps: 600000
  cloning:
    methods: [bc]
    demos: [1, 3, 10, 50, 500]
