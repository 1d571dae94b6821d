"""How much of the machine this process may use."""

import os


def usable_cores() -> int:
    """Fewer than the machine has under `taskset` or a cluster's scheduler."""
    return len(os.sched_getaffinity(0))
