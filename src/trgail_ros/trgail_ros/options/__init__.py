"""The options of each command, and their checks. This loads no library, so errors are quick."""
