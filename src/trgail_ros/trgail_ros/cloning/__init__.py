"""A run of `trgail bc`: its config, its loop and its report."""
