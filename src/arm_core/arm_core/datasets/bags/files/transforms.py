"""A bag's /tf and /tf_static. They are large, so they are read apart, and only for a pose."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zstandard
from rosbags.serde import SerdeError

from arm_core.datasets.bags.conventions import is_named, prefer
from arm_core.datasets.bags.files.containers import Receiver, read_messages
from arm_core.datasets.bags.files.finding import earlier_parts
from arm_core.datasets.bags.files.messages import SECOND, is_wanted
from arm_core.datasets.bags.files.streams import BATCH, Bag, decompressed, full_type
from arm_core.datasets.bags.stretches import Stretch
from arm_core.datasets.checks.sizes import check_size
from arm_core.robot.profile import RobotProfile
from arm_core.support.errors import InputError
from arm_core.support.message_decoding import TRANSFORMS
from arm_core.support.topic_names import TF, TF_STATIC
from arm_core.transforms.log import TransformLog

LONGEST_SEAM = SECOND  # between two parts of one recording


class BagTransforms:
    def __init__(self, bag: Bag, robot: RobotProfile) -> None:
        self.log = TransformLog()
        self.moving_topic = _choose_topic(bag, TF, robot)
        self.static_topic = _choose_topic(bag, TF_STATIC, robot)
        self.lent_by: Path | None = None  # an earlier part, whose /tf_static was taken
        self._bag = bag
        self._static_name = self.static_topic or _remapped(TF_STATIC, robot)
        self._has_borrowed = False

        topics = [topic for topic in (self.moving_topic, self.static_topic) if topic]
        reader = _Reader(topics, self._add)
        for path in bag.files if topics else ():
            reader.read(path, bag.since)

    def borrow_static(self) -> None:
        """Add /tf_static from the earlier parts of a split recording, which may alone have it."""
        if self._has_borrowed:
            return
        self._has_borrowed = True
        begins = int(self._bag.streams[0].columns["received"][0])
        for path in earlier_parts(self._bag.files[0]):
            extent, batches = _static_of(path, self._static_name, path.stat().st_mtime_ns)
            # Numbered files may also be separate recordings, between which a camera was moved.
            if abs(begins - extent.last) > LONGEST_SEAM:
                return
            for batch in batches:
                self._add(batch)
                self.lent_by = path
            begins = extent.first

    def _add(self, batch: "_Batch") -> None:
        is_static = batch.topic == self._static_name
        try:
            plain = batch.messages if batch.is_ros1 else list(map(decompressed, batch.messages))
            self.log.add(plain, np.array(batch.received, np.int64), is_static, batch.is_ros1)
        except (SerdeError, zstandard.ZstdError, IndexError, OverflowError, TypeError) as error:
            raise InputError(
                f"{batch.path.name} is damaged: a message on {batch.topic} is no {TRANSFORMS}. "
                "Copy or record it again."
            ) from error
        check_size(values=2 * self.log.values)  # They are float64, and the limit is of float32.


class _Batch(NamedTuple):
    path: Path
    topic: str
    is_ros1: bool
    received: list[int]
    messages: list[bytes]


class _Reader:
    """Passes on some topics' messages in batches. `extent` is that of the arm's and the poses'."""

    def __init__(self, topics: Sequence[str], take: Callable[[_Batch], None]) -> None:
        self.extent = Stretch(0, 0)
        self._topics = topics
        self._take = take
        self._untimed = 0  # the count that `Bag` puts in place of times of receipt that are zero
        self._waiting: dict[str, _Batch] = {}

    def read(self, path: Path, since: int = 0) -> None:
        read_messages(path, partial(self._subscribe, path), since)
        while self._waiting:
            self._take(self._waiting.popitem()[1])

    def _subscribe(self, path: Path, topic: str, kind: str, encoding: str) -> Receiver | None:
        if encoding not in ("cdr", "ros1"):
            return None
        if topic not in self._topics:
            return self._note_time if is_wanted(topic, full_type(kind)) else None

        def receive(time: int, raw: bytes) -> None:
            if topic not in self._waiting:
                self._waiting[topic] = _Batch(path, topic, encoding == "ros1", [], [])
            batch = self._waiting[topic]
            batch.received.append(time or self._untimed)
            batch.messages.append(raw)
            if len(batch.messages) == BATCH:
                self._take(self._waiting.pop(topic))

        return receive

    def _note_time(self, time: int, _: bytes) -> None:
        self.extent = Stretch(self.extent.first or time, time)
        self._untimed += time == 0


@lru_cache(maxsize=1024)
def _static_of(path: Path, topic: str, modified: int) -> tuple[Stretch, list[_Batch]]:
    """Cached, since each later part of a recording asks. `modified` tells a changed file."""
    batches: list[_Batch] = []
    reader = _Reader([topic], batches.append)
    reader.read(path)
    return reader.extent, batches


def _remapped(usual: str, robot: RobotProfile) -> str:
    return robot.remap.get(usual) or robot.remap.get(usual.lstrip("/"), usual)


def _choose_topic(bag: Bag, usual: str, robot: RobotProfile) -> str | None:
    """The profile's, or else the usual one, or else the only one in a namespace."""
    remapped = _remapped(usual, robot)
    topics = [topic for topic, kind in bag.types.items() if kind == TRANSFORMS]
    topics = prefer(
        [topic for topic in topics if is_named(topic, remapped) or is_named(topic, usual)],
        lambda topic: is_named(topic, remapped),
        lambda topic: topic.lstrip("/") == remapped.lstrip("/"),
    )
    if len(topics) > 1:
        raise InputError(
            f"has several trees of transforms: {', '.join(topics)}. "
            f"Remap {usual} to one of them in the robot's profile."
        )
    return next(iter(topics), None)
