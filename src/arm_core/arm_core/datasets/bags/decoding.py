"""Decode many messages at once.

A topic's messages nearly all have one shape, with their numbers at the same offsets. rosbags
decodes one of each shape, and NumPy cuts the numbers out of the rest.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

from arm_core.support.arrays import Array

MARKER = {"i4": 0x5A3C7E19, "f8": 1.2345678912345678e123, "?": True}

Path = tuple[str | int, ...]
"""From a message to one of its fields."""


@cache
def _store(is_ros1: bool) -> Any:
    return get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)


def decode(raw: bytes, kind: str, is_ros1: bool) -> Any:
    store = _store(is_ros1)
    return (store.deserialize_ros1 if is_ros1 else store.deserialize_cdr)(raw, kind)


class Shape:
    """The strings and the lengths of arrays that a message shares with others."""

    def __init__(self, raw: bytes, kind: str, is_ros1: bool) -> None:
        self.example, self._kind, self._is_ros1 = decode(raw, kind, is_ros1), kind, is_ros1
        self._order = "<" if is_ros1 or raw[1] & 1 else ">"
        self._blank = _blanked(self.example)
        self._bytes = self._encode(self._blank)
        self._fixed = np.flatnonzero(self._bytes)  # padding is left out, since it may hold anything
        self._places: dict[Path, tuple[slice, str]] = {}

    def matches(self, rows: Array) -> Array:
        return (rows[:, self._fixed] == self._bytes[self._fixed]).all(axis=1)

    def numbers(self, rows: Array, *path: str | int) -> Array:
        """One field of each row of bytes, as (rows, values)."""
        if path not in self._places:
            self._places[path] = self._find(path)
        columns, dtype = self._places[path]
        return rows[:, columns].copy().view(self._order + dtype)

    def _find(self, path: Path) -> tuple[slice, str]:
        """Where the bytes change when the field is set."""
        holder: Any = self._blank
        for step in path[:-1]:
            holder = holder[step] if isinstance(step, int) else getattr(holder, step)
        blank = getattr(holder, name := str(path[-1]))
        dtype = "?" if isinstance(blank, bool) else "i4" if isinstance(blank, int) else "f8"
        if np.size(blank) == 0:
            return slice(0, 0), dtype
        setattr(holder, name, blank + MARKER[dtype])
        first = int(np.flatnonzero(self._encode(self._blank) != self._bytes)[0])
        setattr(holder, name, blank)
        return slice(first, first + np.size(blank) * np.dtype(dtype).itemsize), dtype

    def _encode(self, message: Any) -> Array:
        store = _store(self._is_ros1)
        if self._is_ros1:
            return np.frombuffer(store.serialize_ros1(message, self._kind), np.uint8)
        raw = store.serialize_cdr(message, self._kind, little_endian=self._order == "<")
        return np.frombuffer(raw, np.uint8)


def by_shape(
    messages: Sequence[bytes], kind: str, is_ros1: bool
) -> Iterator[tuple[Shape, Array, Array]]:
    """Each shape, the indices of its messages, and their bytes as rows."""
    lengths = np.fromiter(map(len, messages), int, len(messages))
    for length in np.unique(lengths):
        indices = np.flatnonzero(lengths == length)
        alike = (
            messages if len(indices) == len(messages) else [messages[i] for i in indices.tolist()]
        )
        rows = np.frombuffer(b"".join(alike), np.uint8).reshape(len(indices), length)
        while len(indices):
            shape = Shape(rows[0].tobytes(), kind, is_ros1)
            if not (same := shape.matches(rows))[0]:
                raise ValueError("a message is not in plain CDR")
            yield (shape, indices, rows) if same.all() else (shape, indices[same], rows[same])
            indices, rows = indices[~same], rows[~same]


def _blanked(value: Any) -> Any:
    """A copy whose numbers are all zero."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = (field.name for field in dataclasses.fields(value) if field.name[0].islower())
        return dataclasses.replace(
            value, **{name: _blanked(getattr(value, name)) for name in fields}
        )
    if isinstance(value, list):
        return [_blanked(item) for item in value]
    if isinstance(value, np.ndarray):
        return np.zeros(value.shape, value.dtype.newbyteorder("="))
    return value if isinstance(value, str) else type(value)(0)
