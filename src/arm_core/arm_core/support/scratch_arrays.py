"""Arrays that may be larger than memory."""

import math
import os
import tempfile
from pathlib import Path

import numpy as np

from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

MOST_IN_MEMORY = 2**28  # bytes


def scratch_array(shape: tuple[int, ...], folder: Path | None = None) -> Array:
    """Of uint8. A large one lies in a nameless file, which goes when the array does."""
    size = math.prod(shape)
    if size <= MOST_IN_MEMORY:
        return np.empty(shape, np.uint8)
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            # Writing to a mapped file on a full disk would kill the process.
            os.posix_fallocate(file.fileno(), 0, size)
            return np.memmap(file, np.uint8, "r+", shape=shape)
    except OSError as error:
        cause = f"cannot hold {size / 1e9:.1f} GB of pictures ({error.strerror})"
        place = folder or tempfile.gettempdir()
        raise InputError(f"{place}: {cause}. Make room, or use fewer episodes.") from error
