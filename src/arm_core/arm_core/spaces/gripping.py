"""Whether the fingers have closed on something. Closures are (steps, ...), from 0 to 1.

One closure cannot tell: fingers that pass a third of their stroke look like those that have
stopped there on a wide object.
"""

import math

import numpy as np

from arm_core.support.arrays import Array

STILL_SECONDS = 0.1  # longer than between two reports of a real gripper
STILL_CLOSURE = 0.03
PARTLY_CLOSED = (0.08, 0.92)
NEARLY = 0.8  # of the closure at which the fingers then stop


def steps_to_watch(rate: float) -> int:
    return math.ceil(STILL_SECONDS * rate) + 1


def is_gripping(closures: Array, rate: float) -> Array:
    """At each step, from that step and those before it."""
    watched = steps_to_watch(rate)
    padded = np.concatenate([np.repeat(closures[:1], watched - 1, axis=0), closures])
    windows = np.lib.stride_tricks.sliding_window_view(padded, watched, axis=0)
    is_still = np.ptp(windows, axis=-1) < STILL_CLOSURE
    return is_still & (closures > PARTLY_CLOSED[0]) & (closures < PARTLY_CLOSED[1])


def is_gripping_in_demo(closures: Array, rate: float) -> Array:
    """For one demo (steps,), in which each grip begins as the fingers are about to stop.

    A demonstrator knows the object, and may lift it just as the fingers meet it. With this earlier
    start the grip always comes before the lift, so a clone learns to wait for it.
    """
    gripping = is_gripping(closures, rate)
    for step in np.flatnonzero(gripping[1:] & ~gripping[:-1]) + 1:
        first = step
        while first > 0 and closures[first - 1] > NEARLY * closures[step]:
            first -= 1
        gripping[first:step] = True
    return gripping
