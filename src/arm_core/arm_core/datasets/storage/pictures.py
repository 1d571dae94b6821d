"""A camera's pictures that stay in their file until they are asked for."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from arm_core.datasets.checks.failures import explaining_failures
from arm_core.datasets.picture_views import LazyPictures
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming

CHANGED = "has changed since its episodes were loaded. Load them again."


class SourceFile:
    """A file as it was when its episodes were loaded."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._version = self._current_version()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Errors in the block name the file."""
        with naming(self.path), explaining_failures():
            # The pictures of an edited file may no longer go with the steps that are in memory.
            if self._current_version() != self._version:
                raise InputError(CHANGED)
            yield

    def _current_version(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


class StoredPictures(LazyPictures):
    """The file is open only while it is read."""

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        super().__init__(shape)
        self._file = SourceFile(path)
        self.path = self._file.path

    def _fill(self, steps: Array, pictures: Array) -> None:
        distinct = np.unique(steps)
        with self._file.reading():
            fill_in_order(steps, self._read(distinct), pictures)

    @abstractmethod
    def _read(self, steps: Array) -> Iterable[Array]:
        """The picture of each of these steps, which rise."""


def fill_in_order(steps: Array, decoded: Iterable[Array], pictures: Array) -> None:
    """`decoded` has a picture for each distinct step, in rising order."""
    order = np.argsort(steps, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(steps[order])) + 1)
    for rows, picture in zip(places, decoded, strict=True):
        if picture.shape != pictures.shape[1:]:
            height, width = pictures.shape[1:3]
            raise InputError(
                f"has a picture of {picture.shape[1]}×{picture.shape[0]} pixels among those of "
                f"{width}×{height}. Keep each camera at one size."
            )
        pictures[rows] = picture
