# What `train --cameras` changes in replay.yaml. The encoder learned with about this much noise on
# its points, and with less the actor would learn the demos by heart.
clone_noise: 0.1
replay: {input_noise: 0.1}
