# The paper's own protocol: 500 demos and 7.2 million steps, with none of our additions.
tasks: [pusher, striker, thrower]
methods: [gail, sparse, trgail]
demos: [500]
seeds: [0, 1, 2]
preset: paper
