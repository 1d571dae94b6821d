"""A bag's topics as arrays. Types that hold no joints, poses or commands are not decoded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zstandard
from rosbags.serde import SerdeError

from arm_core.datasets.bags.files.containers import Receiver, read_messages
from arm_core.datasets.bags.files.finding import ZSTD, listed_topics
from arm_core.datasets.bags.files.messages import SECOND, TEXT, Content, content_of, is_wanted
from arm_core.datasets.checks.sizes import check_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.message_decoding import TRANSFORMS, by_shape, decode
from arm_core.support.topic_names import MARKS

BATCH = 8192  # messages that are decoded at once
MOST_TOPICS_SHOWN = 8
JOINT_COLUMNS = ("position", "velocity", "effort", "points")


@dataclass(eq=False)
class Stream:
    """The messages of one topic that name the same joints or the same frame, in order of receipt.

    `columns` has `received` in ns, and what `messages.content_of` gives.
    """

    topic: str
    kind: str
    joints: tuple[str, ...]
    frame: str
    columns: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns["received"])


class _Channel(NamedTuple):
    topic: str
    kind: str
    is_ros1: bool


class Bag:
    """`since` is the byte at which to begin, in a file of our own recorder."""

    def __init__(self, files: Sequence[Path], since: int = 0) -> None:
        self.files = files
        self.since = since
        self.name = files[0].name
        self.types: dict[str, str] = {}  # of every topic
        self.marks: dict[str, list[str]] = {}  # by topic
        self.unfinished: list[Path] = []
        self._waiting: dict[_Channel, tuple[list[int], list[bytes]]] = {}
        self._parts: dict[tuple[object, ...], tuple[Stream, list[dict[str, Array]]]] = {}
        self._earliest: dict[str, int] = {}  # by topic
        self._latest: dict[str, tuple[Path, int]] = {}  # by topic, the last file and time heard
        self._untimed = count(1)
        self._received = 0
        self._values = 0

        listed = listed_topics(files)
        wanted = [topic for topic in listed if is_wanted(topic.name, topic.kind)]
        check_size(messages=sum(topic.messages for topic in wanted))
        for path in files:
            self._path = path
            if not read_messages(path, self._subscribe, since):
                self.unfinished.append(path)
            for channel in self._waiting:
                self._decode(channel)

        # A recorder writes metadata.yaml last, so with one, an unfinished file was cut later.
        self.is_cut_short = bool(self.unfinished and listed)
        streams = [_joined(stream, parts) for stream, parts in self._parts.values()]
        self.streams = sorted(streams, key=lambda stream: stream.columns["received"][0])

    def lacks(self, what: str, remedy: str) -> InputError:
        """The refusal of a bag without something that is needed."""
        topics = [f"{name} ({kind.rpartition('/')[2]})" for name, kind in self.types.items()]
        shown = ", ".join(topics[:MOST_TOPICS_SHOWN]) or "none"
        if len(topics) > MOST_TOPICS_SHOWN:
            shown += f" and {len(topics) - MOST_TOPICS_SHOWN} more"
        return InputError(f"has no {what}. Its topics: {shown}. {remedy}")

    def _subscribe(self, topic: str, kind: str, encoding: str) -> Receiver | None:
        kind = full_type(kind)
        self.types[topic] = kind
        is_marks = kind == TEXT and topic.endswith(MARKS)
        if encoding not in ("cdr", "ros1") or not (is_marks or is_wanted(topic, kind)):
            return None
        if is_marks:
            self.marks.setdefault(topic, [])
        channel = _Channel(topic, kind, encoding == "ros1")
        times, messages = self._waiting.setdefault(channel, ([], []))

        def receive(time: int, raw: bytes) -> None:
            # Under sim time a recorder may write zeros. A count at least keeps the order.
            times.append(time or next(self._untimed))
            messages.append(raw)
            if len(messages) == BATCH:
                self._decode(channel)

        return receive

    def _decode(self, channel: _Channel) -> None:
        times, messages = self._waiting[channel]
        try:
            received = np.array(times, np.int64)
            plain = messages
            if messages and not channel.is_ros1 and messages[0].startswith(ZSTD):
                plain = [decompressed(raw) for raw in messages]
            if channel.kind == TEXT:
                self.marks[channel.topic] += [
                    decode(raw, TEXT, channel.is_ros1).data for raw in plain
                ]
            else:
                for shape, indices, rows in by_shape(plain, channel.kind, channel.is_ros1):
                    self._keep(channel, content_of(shape, rows, channel.kind), received[indices])
        except (SerdeError, zstandard.ZstdError, IndexError, OverflowError, TypeError) as error:
            raise InputError(
                f"{self._path.name} is damaged: a message on {channel.topic} is no "
                f"{channel.kind}. Copy or record it again."
            ) from error
        if times:
            self._check_follows(channel.topic, received)
        self._received += len(messages)
        check_size(values=self._values, messages=self._received)
        times.clear()
        messages.clear()

    def _check_follows(self, topic: str, received: Array) -> None:
        """Numbered files are taken for parts of one bag, and those never overlap in time."""
        path, latest = self._latest.get(topic, (self._path, 0))
        first = self._earliest.setdefault(topic, int(received[0]))
        if path != self._path and received[0] < latest - SECOND and received[-1] > first:
            raise InputError(
                f"{path.name} and {self._path.name} overlap in time, so they are not parts of one "
                "bag. Put each in a folder of its own."
            )
        self._latest[topic] = (self._path, int(received[-1]))

    def _keep(self, channel: _Channel, content: Content, received: Array) -> None:
        columns, joints, frame = content
        shapes = [(name, values.shape[1:]) for name, values in columns.items()]
        key = (channel.topic, tuple(sorted(joints)), frame, *shapes)
        new = Stream(channel.topic, channel.kind, joints, frame)
        stream, parts = self._parts.setdefault(key, (new, []))
        if joints != stream.joints:
            order = [joints.index(name) for name in stream.joints]
            for name in columns.keys() & JOINT_COLUMNS:
                columns[name] = columns[name][..., order]
        self._values += sum(values.size for values in columns.values())
        parts.append(columns | {"received": received})


def full_type(kind: str) -> str:
    """As ROS 2 names a type of message."""
    if kind in ("tf/tfMessage", "tf/msg/tfMessage"):  # before tf2, with the same fields
        return TRANSFORMS
    return kind if "/msg/" in kind else kind.replace("/", "/msg/")


def decompressed(raw: bytes) -> bytes:
    if not raw.startswith(ZSTD):
        return raw
    return zstandard.ZstdDecompressor().decompressobj().decompress(raw)


def _joined(stream: Stream, parts: list[dict[str, Array]]) -> Stream:
    for name in list(parts[0]):
        stream.columns[name] = np.concatenate([part.pop(name) for part in parts])
    received = stream.columns["received"]
    if (np.diff(received) < 0).any():
        order = np.argsort(received, kind="stable")
        stream.columns = {name: values[order] for name, values in stream.columns.items()}
    return stream
