"""A camera's pictures that stay in their file until they are asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arm_core.datasets.checks.failures import explaining_failures
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming


class StoredPictures(ABC):
    """uint8 of `shape` (T, height, width, channels). The file is open only while it is read."""

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        self.path = path.absolute()
        self.shape = shape
        self._version = self._file_version()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, steps: int | slice, /) -> Array:
        chosen = range(len(self))[steps]
        if isinstance(chosen, int):
            return self[chosen : chosen + 1][0]
        pictures = np.empty((len(chosen), *self.shape[1:]), np.uint8)
        with naming(self.path), explaining_failures():
            # The pictures of an edited file may no longer go with the steps that are in memory.
            if self._file_version() != self._version:
                raise InputError("has changed since its episodes were loaded. Load them again.")
            self._read(chosen, pictures)
        return pictures

    @abstractmethod
    def _read(self, steps: Sequence[int], pictures: Array) -> None:
        """Fill `pictures` with those of these steps."""

    def _file_version(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns
