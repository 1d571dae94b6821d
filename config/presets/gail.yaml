# The GAIL baseline. It keeps every addition of ours that needs no success signal to train.
alpha: 1
