"""Measuring and recording a saved policy."""
