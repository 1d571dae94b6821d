"""Which nodes each job needs, written once for its command and for its launch file."""
