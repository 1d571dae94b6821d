"""What the numbers in observations and actions mean."""
