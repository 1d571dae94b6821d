"""Run folders, checkpoints, the runner and evaluation."""
