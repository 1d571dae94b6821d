alpha: 1
