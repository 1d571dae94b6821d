"""The node that serves a policy."""
