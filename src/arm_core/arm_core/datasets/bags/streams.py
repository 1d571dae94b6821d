"""A bag's topics as arrays. Types that hold no joints, poses or commands are not decoded."""

import sqlite3
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import zstandard
from mcap.exceptions import McapError
from rosbags.serde import SerdeError

from arm_core.datasets.bags.containers import Take, read_messages
from arm_core.datasets.bags.decoding import Shape, by_shape, decode
from arm_core.datasets.bags.finding import ZSTD, listed_topics
from arm_core.datasets.sizes import check_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.topic_names import MARKS

JOINTS, POSE = "sensor_msgs/msg/JointState", "geometry_msgs/msg/PoseStamped"
TRAJECTORY, ROW = "trajectory_msgs/msg/JointTrajectory", "std_msgs/msg/Float64MultiArray"
NUMBER, FLAG, TEXT = "std_msgs/msg/Float64", "std_msgs/msg/Bool", "std_msgs/msg/String"
BATCH = 8192


@dataclass(eq=False)
class Stream:
    """The messages of one topic that name the same joints, or the same frame."""

    topic: str
    kind: str
    names: tuple[str, ...]
    frame: str
    columns: dict[str, Array] = field(default_factory=dict)
    """`received` and, if it has one, `stamp` in ns; and the values, as (messages, width)."""

    def __len__(self) -> int:
        return len(self.columns["received"])

    def is_named(self, relative_name: str) -> bool:
        return f"/{self.topic}".endswith(f"/{relative_name.lstrip('/')}")


class Bag:
    def __init__(self, files: Sequence[Path], since: int = 0) -> None:
        self.types: dict[str, str] = {}
        self.marks: list[tuple[str, str]] = []  # the topic and the text
        self._waiting: dict[tuple[str, str, bool], tuple[list[int], list[bytes]]] = {}
        self._parts: dict[tuple[object, ...], tuple[Stream, list[dict[str, Array]]]] = {}
        self._count = self._values = 0
        check_size(messages=sum(n for *topic, n in listed_topics(files) if _is_wanted(*topic)))
        try:
            for path in files:
                read_messages(path, self._subscribe, since)
            for key in self._waiting:
                self._decode(*key)
        except (McapError, SerdeError, sqlite3.Error, struct.error, zstandard.ZstdError) as error:
            raise InputError(
                f"{path.name} is cut short or damaged. Copy or record it again."
            ) from error
        self.streams = [_joined(*parts) for parts in self._parts.values()]

    def lacks(self, what: str, remedy: str) -> InputError:
        topics = [f"{name} ({kind.rpartition('/')[2]})" for name, kind in self.types.items()]
        listed = ", ".join(topics[:8]) + f" and {len(topics) - 8} more" * (len(topics) > 8)
        return InputError(f"has no {what}. Its topics: {listed or 'none'}. {remedy}")

    def _subscribe(self, topic: str, kind: str, is_ros1: bool) -> Take | None:
        kind = self.types[topic] = kind if "/msg/" in kind else kind.replace("/", "/msg/")
        if kind == TEXT and topic.endswith(MARKS):
            return lambda _, raw: self.marks.append(
                (topic, decode(_plain(raw), kind, is_ros1).data)
            )
        if not _is_wanted(topic, kind):
            return None
        times, messages = self._waiting.setdefault((topic, kind, is_ros1), ([], []))

        def take(time: int, raw: bytes) -> None:
            self._count += 1
            times.append(time or self._count)  # under sim time a recorder may write zeros
            messages.append(raw)
            if len(messages) == BATCH:
                self._decode(topic, kind, is_ros1)

        return take

    def _decode(self, topic: str, kind: str, is_ros1: bool) -> None:
        times, messages = self._waiting[topic, kind, is_ros1]
        received = np.array(times, np.int64)
        compressed = messages and not is_ros1 and messages[0].startswith(ZSTD)
        plain = list(map(_plain, messages)) if compressed else messages
        for shape, indices, rows in by_shape(plain, kind, is_ros1):
            names, frame, columns = _columns(shape, rows, kind)
            key = (
                topic,
                tuple(sorted(names)),
                frame,
                *((n, v.shape[1:]) for n, v in columns.items()),
            )
            stream, parts = self._parts.setdefault(key, (Stream(topic, kind, names, frame), []))
            if names != stream.names:
                places = [names.index(name) for name in stream.names]
                columns = {n: v[:, places] if v.ndim == 2 else v for n, v in columns.items()}
            parts.append(columns | {"received": received[indices]})
            self._values += sum(values.size for values in columns.values())
        check_size(values=self._values, messages=self._count)
        times.clear()
        messages.clear()


def _is_wanted(topic: str, kind: str) -> bool:
    if kind == ROW:
        return topic.endswith(("/commands", "/command"))
    return kind in (JOINTS, POSE, TRAJECTORY, NUMBER, FLAG) and "batch/" not in topic


def _plain(raw: bytes) -> bytes:
    return zstandard.ZstdDecompressor().decompressobj().decompress(raw) if raw[:4] == ZSTD else raw


def _columns(shape: Shape, rows: Array, kind: str) -> tuple[tuple[str, ...], str, dict[str, Array]]:
    example, columns = shape.example, {}
    if kind in (NUMBER, FLAG, ROW):
        return (), "", {"data": shape.numbers(rows, "data")}
    seconds, nanoseconds = (
        shape.numbers(rows, "header", "stamp", n)[:, 0] for n in ("sec", "nanosec")
    )
    columns["stamp"] = seconds.astype(np.int64) * 1_000_000_000 + nanoseconds
    if kind == POSE:
        point = [shape.numbers(rows, "pose", "position", axis) for axis in "xyz"]
        return (), example.header.frame_id.lstrip("/"), columns | {"data": np.hstack(point)}
    if kind == TRAJECTORY:
        names = tuple(example.joint_names)
        # A plan of many points is no answer to one observation.
        if len(example.points) == 1 and len(example.points[0].positions) == len(names):
            columns["position"] = shape.numbers(rows, "points", 0, "positions")
        return names, "", columns
    names = tuple(example.name)
    for name in ("position", "velocity") if len(example.position) else ("effort",):
        if len(getattr(example, name)) == len(names) > 0:
            with np.errstate(over="ignore"):
                columns[name] = shape.numbers(rows, name).astype(np.float32)
    return names, "", columns


def _joined(stream: Stream, parts: list[dict[str, Array]]) -> Stream:
    for name in list(parts[0]):
        stream.columns[name] = np.concatenate([part.pop(name) for part in parts])
    if (np.diff(received := stream.columns["received"]) < 0).any():
        order = np.argsort(received, kind="stable")
        stream.columns = {name: values[order] for name, values in stream.columns.items()}
    return stream
