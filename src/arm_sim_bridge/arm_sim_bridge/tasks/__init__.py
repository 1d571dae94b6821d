"""What a task defines, the parts of scenes, and the shipped tasks, each in one module."""
