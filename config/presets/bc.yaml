max_steps: 0
