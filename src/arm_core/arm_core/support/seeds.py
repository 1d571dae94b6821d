"""Independent random streams from the user's one seed."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """The uses of a seed. No episode or random number serves two of them."""

    TRAINING = 0
    VALIDATION = 1
    EVALUATION = 2
    RECORDING = 3
    EXPLORATION = 4
    ACTOR = 5
    CRITIC = 6
    DISCRIMINATOR = 7
    CLONING = 8
    WEIGHTS = 9
    SPLIT = 10


def derive_seed(seed: int, stream: Stream, index: int = 0) -> int:
    """A seed that depends on nothing else, so that resuming needs no generator's state."""
    sequence = np.random.SeedSequence([seed, stream, index])
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1
