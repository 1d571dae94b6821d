"""The synergy level index (SLI), cloning conditioned on it, and the node that serves a policy."""
