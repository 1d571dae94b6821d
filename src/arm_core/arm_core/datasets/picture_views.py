"""Cut, join and walk through a camera's pictures without decoding more than is looked at."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from arm_core.datasets.episode import Pictures
from arm_core.support.arrays import Array

BLOCK_BYTES = 2**25


class LazyPictures(ABC):
    """uint8 of `shape` (T, height, width, channels), indexed as an array's first axis is."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, steps: int | slice | Array, /) -> Array:
        chosen = np.arange(len(self))[steps]
        if chosen.ndim == 0:
            return self[chosen[None]][0]
        pictures = np.empty((len(chosen), *self.shape[1:]), np.uint8)
        if len(chosen):
            self._fill(chosen, pictures)
        return pictures

    @abstractmethod
    def _fill(self, steps: Array, pictures: Array) -> None:
        """Fill `pictures` with those of these steps, which may be in any order and repeat."""


class ChosenPictures(LazyPictures):
    """Some steps of other pictures."""

    def __init__(self, source: Pictures, steps: slice | Array) -> None:
        self.source = source
        self.steps = np.arange(len(source))[steps]
        super().__init__((len(self.steps), *source.shape[1:]))

    def _fill(self, steps: Array, pictures: Array) -> None:
        pictures[:] = self.source[self.steps[steps]]


class JoinedPictures(LazyPictures):
    """Pictures of one size, one part after another."""

    def __init__(self, parts: Sequence[Pictures]) -> None:
        self.parts = parts
        self._starts = np.cumsum([0, *map(len, parts)])
        super().__init__((int(self._starts[-1]), *parts[0].shape[1:]))

    def _fill(self, steps: Array, pictures: Array) -> None:
        numbers = np.searchsorted(self._starts, steps, "right") - 1
        for number in np.unique(numbers).tolist():
            is_here = numbers == number
            pictures[is_here] = self.parts[number][steps[is_here] - self._starts[number]]


def at_steps(images: Mapping[str, Pictures], steps: slice | Array) -> dict[str, Pictures]:
    """An episode's `images` for the steps that a slice, indices or a mask choose."""
    return {name: ChosenPictures(pictures, steps) for name, pictures in images.items()}


def in_blocks(pictures: Pictures) -> Iterator[Array]:
    """All of them in order, at most 32 MB at a time. This is the fast way to read them all."""
    count = max(BLOCK_BYTES // math.prod(pictures.shape[1:]), 1)
    for start in range(0, len(pictures), count):
        yield pictures[start : start + count]
