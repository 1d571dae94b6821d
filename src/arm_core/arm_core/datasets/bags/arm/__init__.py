"""Find the arm among a bag's topics: its states, their clock, and the commands that moved it."""
