"""Decode many messages at once.

A topic's messages nearly all have one shape, with their numbers at the same offsets. rosbags
decodes one of each shape, and NumPy cuts the numbers out of the rest.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from arm_core.support.arrays import Array

TRANSFORMS = "tf2_msgs/msg/TFMessage"

MARKERS = {"i4": 0x5A3C7E19, "f8": 1.2345678912345678e123, "?": True}
"""For each type of number, a value none of whose bytes is zero."""

type FieldPath = tuple[str | int, ...]
"""The attributes and indices that lead from a message to one of its fields."""


@cache
def _store(is_ros1: bool) -> Any:
    if not is_ros1:
        return get_typestore(Stores.ROS2_JAZZY)
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS))
    return store


def decode(raw: bytes, kind: str, is_ros1: bool) -> Any:
    """One message. Raises `SerdeError` if it is not of this kind."""
    if is_ros1:
        return _store(is_ros1).deserialize_ros1(raw, kind)
    return _store(is_ros1).deserialize_cdr(raw, kind)


class Place(NamedTuple):
    """Where some numbers lie in the messages of one shape."""

    offsets: Array  # of each of their bytes
    dtype: str

    def numbers(self, rows: Array) -> Array:
        """Those of each row of bytes, as (rows, values)."""
        offsets = self.offsets
        # A slice is copied many times faster than single bytes are gathered.
        if len(offsets) and offsets[-1] - offsets[0] == len(offsets) - 1:
            return rows[:, offsets[0] : offsets[-1] + 1].copy().view(self.dtype)
        return rows.take(offsets, axis=1).view(self.dtype)


class Shape:
    """The strings and the lengths of arrays that a message shares with others."""

    def __init__(self, raw: bytes, kind: str, is_ros1: bool) -> None:
        self.example = decode(raw, kind, is_ros1)
        self._kind = kind
        self._is_ros1 = is_ros1
        self._byte_order = "<" if is_ros1 or raw[1] & 1 else ">"
        self._blank = _blanked(self.example)
        self._blank_bytes = self._encode(self._blank)
        # Zero bytes are left out of the comparison, since padding may hold anything.
        self._fixed = np.flatnonzero(self._blank_bytes)

    def matches(self, rows: Array) -> Array:
        """Which rows of bytes are messages of this shape."""
        return (rows[:, self._fixed] == self._blank_bytes[self._fixed]).all(axis=1)

    def numbers(self, rows: Array, *path: str | int) -> Array:
        """One field of each row of bytes, as (rows, values)."""
        return self.locate([path]).numbers(rows)

    def locate(self, paths: Sequence[FieldPath]) -> Place:
        """Of fields of one type, which must be listed in the message's own order."""
        dtype = "f8"
        blanks = []
        for path in paths:
            holder = self._blank
            for step in path[:-1]:
                holder = holder[step] if isinstance(step, int) else getattr(holder, step)
            name = str(path[-1])
            blank = getattr(holder, name)
            dtype = {bool: "?", int: "i4"}.get(type(blank), "f8")
            setattr(holder, name, blank + MARKERS[dtype])
            blanks.append((holder, name, blank))

        changed = np.flatnonzero(self._encode(self._blank) != self._blank_bytes)
        for holder, name, blank in blanks:
            setattr(holder, name, blank)
        return Place(changed, self._byte_order + dtype)

    def _encode(self, message: Any) -> Array:
        store = _store(self._is_ros1)
        if self._is_ros1:
            raw = store.serialize_ros1(message, self._kind)
        else:
            raw = store.serialize_cdr(message, self._kind, little_endian=self._byte_order == "<")
        return np.frombuffer(raw, np.uint8)


def by_shape(
    messages: Sequence[bytes], kind: str, is_ros1: bool, known: dict[int, list[Shape]] | None = None
) -> Iterator[tuple[Shape, Array, Array]]:
    """Each shape, the indices of its messages, and their bytes as rows.

    `known` keeps the shapes of this kind from one call to the next, by the messages' length.
    """
    known = {} if known is None else known
    lengths = np.fromiter(map(len, messages), int, len(messages))
    for length in np.unique(lengths):
        indices = np.flatnonzero(lengths == length)
        equally_long = messages
        if len(indices) < len(messages):
            equally_long = [messages[index] for index in indices.tolist()]
        rows = np.frombuffer(b"".join(equally_long), np.uint8).reshape(len(indices), length)
        shapes = known.setdefault(int(length), [])
        while len(indices):
            shape = next((shape for shape in shapes if shape.matches(rows[:1])[0]), None)
            if shape is None:
                shape = Shape(rows[0].tobytes(), kind, is_ros1)
                if not shape.matches(rows[:1])[0]:
                    raise SerdeError("a message is not in plain CDR")
                shapes.append(shape)
            same = shape.matches(rows)
            if same.all():
                yield shape, indices, rows
                break
            yield shape, indices[same], rows[same]
            indices = indices[~same]
            rows = rows[~same]


def _blanked(value: Any) -> Any:
    """A copy whose numbers are all zero."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        # A message's constants are in upper case.
        names = [field.name for field in dataclasses.fields(value) if field.name[0].islower()]
        blanks = {name: _blanked(getattr(value, name)) for name in names}
        return dataclasses.replace(value, **blanks)
    if isinstance(value, list):
        return [_blanked(item) for item in value]
    if isinstance(value, np.ndarray):
        return np.zeros(value.shape, value.dtype.newbyteorder("="))
    return value if isinstance(value, str) else type(value)(0)
