"""Where the names of tasks and robots become objects. Nothing below loads one by name."""
