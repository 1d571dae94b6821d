"""Which steps of a take show success, from its outcome and its pictures alone."""

from dataclasses import dataclass

import numpy as np

from arm_core.support.arrays import Array

COARSE_SIDE = 16  # pixels, at which a camera's noise has averaged out
# As shares of the most by which any picture of the take differs from its last.
UNDER_WAY_ABOVE = 0.5
SETTLED_BELOW = 0.25
FEWEST_SETTLED = 2  # steps


@dataclass(frozen=True)
class Labels:
    """The steps between the two are left unlabelled, since nobody marked the moment of success."""

    failing_until: int  # Every step before this one is no success.
    succeeding_from: int  # This step and each later one is a success.


def label_take(pictures: Array, succeeded: bool) -> Labels:
    """`pictures` are (T, cameras, side, side, 3), where side is a multiple of `COARSE_SIDE`.

    A success shows once the scene looks as it does at the end. A take may rest there for long.
    """
    steps = len(pictures)
    if not succeeded:
        return Labels(steps, steps)
    difference = _difference_from_end(pictures)
    under_way = np.flatnonzero(difference > UNDER_WAY_ABOVE)
    unsettled = np.flatnonzero(difference > SETTLED_BELOW)
    succeeding_from = min(int(unsettled.max(initial=-1)) + 1, max(steps - FEWEST_SETTLED, 0))
    return Labels(min(int(under_way.max(initial=-1)) + 1, succeeding_from), succeeding_from)


def _difference_from_end(pictures: Array) -> Array:
    """(T,), from 0 to 1. Each camera counts the same."""
    steps, cameras, side, _, channels = pictures.shape
    block = side // COARSE_SIDE
    blocks = pictures.reshape(steps, cameras, COARSE_SIDE, block, COARSE_SIDE, block, channels)
    coarse = blocks.mean((3, 5), dtype=np.float32)
    differences = np.abs(coarse - coarse[-1]).mean((2, 3, 4))
    shares = (differences / differences.max(0).clip(1e-6)).mean(1)
    return shares / max(shares.max(), 1e-6)
