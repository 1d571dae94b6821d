"""Make episodes of the arm's states and commands: the steps, their poses and their actions."""
