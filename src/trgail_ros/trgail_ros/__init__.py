"""TRGAIL, and the front door: the `trgail` command and the launch files."""
