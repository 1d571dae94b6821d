"""Which nodes a job needs, and the two ways to start them."""
