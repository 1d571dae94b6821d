"""One module for each `trgail` command, imported only when it runs."""
