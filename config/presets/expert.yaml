clone_updates: 0
