"""A run of `trgail bc`."""
