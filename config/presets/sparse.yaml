alpha: 0
clone_updates: 0
