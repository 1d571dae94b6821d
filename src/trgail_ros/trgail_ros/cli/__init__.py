"""The `trgail` command."""
