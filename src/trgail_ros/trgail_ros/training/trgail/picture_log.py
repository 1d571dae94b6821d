"""The pictures of a run's demos and episodes, in one file that only grows."""

import os
from pathlib import Path

import numpy as np

from arm_core.runs.checkpoints import REMEDY
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, TrgailError


class PictureLog:
    """A checkpoint stores only its length. Any rows past that are of a step that was lost."""

    def __init__(self, path: Path, example_row: Array, rows: int = 0) -> None:
        self._path = path
        self._row = example_row
        self._rows = rows
        if rows and (not path.is_file() or path.stat().st_size < rows * example_row.nbytes):
            raise InputError(f"{path}: is missing or cut short. {REMEDY}")

    def __len__(self) -> int:
        return self._rows

    def append(self, pictures: Array) -> None:
        """They are on the disk when this returns, so a later checkpoint may count them."""
        try:
            with self._path.open("ab") as file:
                file.truncate(self._rows * self._row.nbytes)
                file.write(np.ascontiguousarray(pictures).data)
                file.flush()
                os.fdatasync(file.fileno())
        except OSError as error:
            remedy = "Make room, and go on with --resume."
            raise TrgailError(f"{self._path}: {error.strerror}. {remedy}") from error
        self._rows += len(pictures)

    def read(self) -> Array:
        """All rows. They are mapped, and so may be more than memory holds."""
        return np.memmap(self._path, self._row.dtype, "r", shape=(self._rows, *self._row.shape))
