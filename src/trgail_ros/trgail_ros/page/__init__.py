"""The browser page, which reaches the other nodes by topics."""
