"""Behaviour cloning conditioned on β, and the choice of β."""
