# The Franka's tasks, from their shipped scripted demos.
tasks: [franka_push, franka_can]
seeds: [0, 1, 2]
source: shipped
methods: [random, bc, trgail]
demos: [30]
