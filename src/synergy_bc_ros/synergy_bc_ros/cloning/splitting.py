"""Keep whole episodes for validation, since the steps of one are too alike to check each other."""

import math

import numpy as np

from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed


def split(count: int, share: float, seed: int) -> tuple[Array, Array]:
    """The indices of the training and of the validation episodes."""
    order = np.random.default_rng(derive_seed(seed, Stream.SPLIT)).permutation(count)
    held_out = math.floor(round(count * share, 6))
    return np.sort(order[held_out:]), np.sort(order[:held_out])
