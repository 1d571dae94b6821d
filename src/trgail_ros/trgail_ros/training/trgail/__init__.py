"""A run of `trgail train`."""
