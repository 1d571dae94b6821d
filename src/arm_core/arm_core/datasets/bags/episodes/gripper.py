"""Tell from a gripper's fingers when it was told to close.

A gripper that holds an object is neither open nor shut, and its fingers jitter. So it counts as
told to close from the start of a real closing motion until the start of a real opening one.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from arm_core.support.arrays import Array

LEAST_MOTION = 0.06  # of the stroke
NOISE_WIDTHS = 7  # standard deviations of the jitter that a real motion exceeds
UNDER_WAY = 0.4  # of a motion's speed. An earlier step that is as fast belongs to it.
LONGEST_BOUNCE = 10  # steps, for which fingers may be further shut than they end up
SHORTEST_HOLD = 5  # steps, after a bounce
HOLDING = 0.1  # the closure from which a gripper that never moves holds something


def closed_steps(closures: Array) -> Array:
    """(steps,) of 0 and 1, from the closure at each of steps + 1 times (0 is open, 1 is shut)."""
    # The median of three removes a single wrong reading, and leaves a steady motion as it is.
    padded = np.r_[closures[0], closures, closures[-1]]
    smooth = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)
    least = max(LEAST_MOTION, NOISE_WIDTHS * _jitter(closures))
    smooth = _without_bounces(smooth, least)
    changes = np.diff(smooth)
    motions = _motions(smooth, least)
    if not motions:
        return np.full(len(changes), np.median(closures) > HOLDING, np.float32)

    closed = np.full(len(changes), motions[0][1] < 0, np.float32)
    for step, direction in motions:
        speed = np.max(direction * changes[step : step + 2])
        while step > 0 and direction * changes[step - 1] > UNDER_WAY * speed:
            step -= 1
        closed[step:] = direction > 0
    return closed


def _without_bounces(closures: Array, least: float) -> Array:
    """Fingers that spring back from an object, or read zero for a moment, have not let go."""
    width = LONGEST_BOUNCE + 1
    padded = np.pad(closures, LONGEST_BOUNCE, mode="edge")
    lowest = sliding_window_view(padded, width).min(axis=1)
    without_peaks = sliding_window_view(lowest, width).max(axis=1)
    # After a bounce the fingers stay on the object. After a grasp that failed, they open on.
    outside_peaks = np.flatnonzero(closures == without_peaks)
    peak_ends = outside_peaks[np.searchsorted(outside_peaks, np.arange(len(closures)))]
    ahead = np.pad(closures, (0, SHORTEST_HOLD), mode="edge")
    lowest_ahead = sliding_window_view(ahead, SHORTEST_HOLD + 1).min(axis=1)[peak_ends]
    holds = (without_peaks > closures.min() + least) & (lowest_ahead > without_peaks - least)
    return np.where(holds, without_peaks, closures)


def _jitter(closures: Array) -> float:
    """A standard deviation, from second differences, in which steady motions do not show."""
    if len(closures) < 10:
        return 0.0
    return float(np.median(np.abs(np.diff(closures, 2))) / (0.6745 * np.sqrt(6)))


def _motions(closures: Array, least: float) -> list[tuple[int, int]]:
    """The step in which each change of direction became certain, with 1 to close and -1 to open."""
    motions = []
    direction = 0
    lowest = highest = closures[0]
    for step, closure in enumerate(closures[1:].tolist()):
        lowest = min(lowest, closure)
        highest = max(highest, closure)
        if direction <= 0 and closure - lowest > least:
            direction = 1
        elif direction >= 0 and highest - closure > least:
            direction = -1
        else:
            continue
        motions.append((step, direction))
        lowest = highest = closure
    return motions
