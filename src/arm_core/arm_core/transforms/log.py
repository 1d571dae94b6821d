"""The messages of /tf and /tf_static, as arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from arm_core.support.arrays import Array
from arm_core.support.message_decoding import TRANSFORMS, FieldPath, Shape, by_shape
from arm_core.transforms.links import Edge, Link

FEWEST_KEPT = 2  # messages of each shape, by which a transform is seen to be repeated unchanged

STAMP_FIELDS = [("header", "stamp", part) for part in ("sec", "nanosec")]
POSE_FIELDS = [
    *(("transform", "translation", axis) for axis in "xyz"),
    *(("transform", "rotation", axis) for axis in "xyzw"),
]
W_FIRST = [0, 1, 2, 6, 3, 4, 5]

type Timing = Callable[[Array, Array | None], Array]
"""From messages' times of receipt and their stamps, if they have any, to times on one clock.

The messages are in any order.
"""


def frame_name(name: str) -> str:
    """As tf2 takes it, which ignores the slash with which ROS 1 began a name."""
    return name.lstrip("/")


class _Batch(NamedTuple):
    received: Array  # (messages,)
    stamps: Array  # (messages, edges)
    poses: Array  # (messages, edges, 7)


class _Series:
    """The messages that have one shape, and so name the same frames."""

    def __init__(self, shape: Shape, is_static: bool) -> None:
        self.edges = [
            Edge(frame_name(each.header.frame_id), frame_name(each.child_frame_id), is_static)
            for each in shape.example.transforms
        ]
        self.is_static = is_static
        self._stamps = shape.locate(self._of_each(STAMP_FIELDS))
        self._poses = shape.locate(self._of_each(POSE_FIELDS))
        self._batches: list[_Batch] = []

    def add(self, rows: Array, received: Array) -> None:
        size = len(rows), len(self.edges)
        stamps = self._stamps.numbers(rows).reshape(*size, 2).astype(np.int64) @ (10**9, 1)
        poses = self._poses.numbers(rows).reshape(*size, 7)[..., W_FIRST]
        self._batches.append(_Batch(received, stamps, poses.astype(float, copy=False)))

    def whole(self) -> _Batch:
        if len(self._batches) > 1:
            self._batches = [_Batch(*map(np.concatenate, zip(*self._batches, strict=True)))]
        return self._batches[0]

    def forget(self, before: int) -> bool:
        """Returns whether any message is as recent as that."""
        whole = self.whole()
        kept = max(int((whole.received >= before).sum()), FEWEST_KEPT)
        self._batches = [_Batch(*(column[-kept:] for column in whole))]
        return bool(whole.received[-1] >= before)

    def _of_each(self, fields: Sequence[FieldPath]) -> list[FieldPath]:
        return [("transforms", index, *path) for index in range(len(self.edges)) for path in fields]


class TransformLog:
    """No message is decoded by itself, so a flood of them costs little."""

    def __init__(self, thins: bool = False) -> None:
        """If it `thins`, it keeps only the last message of each shape from each call of `add`."""
        self._thins = thins
        self.values = 0  # how many it has been given
        self._shapes: dict[tuple[bool, bool], dict[int, list[Shape]]] = {}
        self._series: dict[Shape, _Series] = {}
        # By its child, each edge with the series that hold it and its column in them.
        self._edges: dict[str, dict[Edge, list[tuple[_Series, int]]]] = {}

    def add(
        self, messages: Sequence[bytes], received: Array, is_static: bool, is_ros1: bool = False
    ) -> None:
        """Serialised `TFMessage`s, in order of receipt. Raises `SerdeError` for anything else."""
        known = self._shapes.setdefault((is_static, is_ros1), {})
        for shape, indices, rows in by_shape(messages, TRANSFORMS, is_ros1, known):
            if shape not in self._series:
                self._series[shape] = _Series(shape, is_static)
                self._index(self._series[shape])
            series = self._series[shape]
            kept = slice(-1, None) if self._thins else slice(None)
            series.add(rows[kept], received[indices[kept]])
            self.values += len(rows) * len(series.edges) * (len(STAMP_FIELDS) + len(POSE_FIELDS))

    def forget(self, before: int) -> None:
        """Drop most of what came before this time, and the frames of /tf not heard of since."""
        for shape, series in list(self._series.items()):
            if not (series.forget(before) or series.is_static):
                del self._series[shape]
        self._edges = {}
        for series in self._series.values():
            self._index(series)
        for known in self._shapes.values():
            for shapes in known.values():
                shapes[:] = [shape for shape in shapes if shape in self._series]

    @property
    def frames(self) -> set[str]:
        parents = {edge.parent for edges in self._edges.values() for edge in edges}
        return parents | set(self._edges)

    def edges_to(self, child: str) -> list[Edge]:
        """One, or none for the root of a tree, unless TF is broken or has changed."""
        return list(self._edges.get(child, ()))

    def link(self, edge: Edge, timing: Timing) -> Link:
        parts = []
        for series, column in self._edges[edge.child][edge]:
            whole = series.whole()
            parts.append((whole.received, whole.stamps[:, column], whole.poses[:, column]))
        received, stamps, poses = map(np.concatenate, zip(*parts, strict=True))

        times = timing(received, None if edge.is_static else stamps)
        order = np.lexsort((received, times))
        return Link(edge, received[order], times[order], poses[order])

    def _index(self, series: _Series) -> None:
        for column, edge in enumerate(series.edges):
            self._edges.setdefault(edge.child, {}).setdefault(edge, []).append((series, column))
