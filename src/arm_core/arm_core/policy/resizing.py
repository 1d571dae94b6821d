"""Resize pictures to a square, with the same two products in training and in `policy.onnx`."""

import numpy as np
import torch
from torch import Tensor

from arm_core.policy.onnx_graph import PolicyGraph, Value
from arm_core.support.arrays import Array

# More rows than this for each new one add time and hardly any detail, so they are skipped.
ENOUGH_ROWS = 3


class Resizer:
    """Each new pixel is the mean of the area that it covers. Grey pictures become RGB."""

    def __init__(self, shape: tuple[int, ...], size: int) -> None:
        self._height, self._width, self._channels = shape
        self._size = size
        self._row_step = max(self._height // (ENOUGH_ROWS * size), 1)
        self._rows = len(range(0, self._height, self._row_step))
        self._vertical = torch.from_numpy(_area_weights(self._rows, size))
        self._horizontal = torch.from_numpy(_area_weights(self._width, size))
        self._is_needed = (self._height, self._width) != (size, size)

    def __call__(self, pictures: Array) -> Tensor:
        """From uint8 (N, height, width, channels) to uint8 (N, size, size, 3)."""
        values = torch.from_numpy(np.array(pictures[:, :: self._row_step]))
        if self._is_needed:
            values = self._vertical @ values.float().flatten(2)
            values = values.unflatten(2, (self._width, self._channels)).transpose(2, 3)
            values = (values @ self._horizontal.T).transpose(2, 3).round().byte()
        return values.expand(-1, -1, -1, 3)

    def in_graph(self, graph: PolicyGraph, pictures: Value) -> Value:
        """The same, as floats (arms, 3, size, size)."""
        if self._row_step > 1:
            kept_rows = np.arange(0, self._height, self._row_step)
            pictures = graph.node("Gather", pictures, kept_rows, axis=1)
        values = pictures.as_floats()
        if self._is_needed:
            values = values.reshaped(self._rows, self._width * self._channels)
            values = graph.node("MatMul", self._vertical, values)
            values = values.reshaped(self._size, self._width, self._channels)
        values = graph.node("Transpose", values, perm=[0, 3, 1, 2])
        if self._is_needed:
            values = graph.node("Round", graph.node("MatMul", values, self._horizontal.T))
        if self._channels == 1:
            values = graph.node("Concat", values, values, values, axis=1)
        return values


def _area_weights(old: int, new: int) -> Array:
    """(new, old): the share of each new pixel that each old one covers."""
    edges = np.linspace(0, old, new + 1)[:, None]
    starts = np.arange(old)
    overlaps = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
    return (overlaps.clip(0) * new / old).astype(np.float32)
