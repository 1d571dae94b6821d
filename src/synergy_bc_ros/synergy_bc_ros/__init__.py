"""The home of SLI-BC and the policy node."""
