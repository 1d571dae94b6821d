"""`train`, `clone` and `evaluate`: the commands as Python functions, which the commands call."""
