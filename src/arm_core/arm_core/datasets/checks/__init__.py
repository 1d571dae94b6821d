"""What every reader and writer checks: sizes, shapes, and why a file could not be read."""
