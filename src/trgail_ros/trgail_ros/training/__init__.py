"""A training run: its config, its loop and what the user sees of it."""
