"""A bag's /tf and /tf_static. They are large, so they are read apart, and only for a pose."""

from pathlib import Path

import numpy as np
import zstandard
from rosbags.serde import SerdeError

from arm_core.datasets.bags.conventions import is_named, prefer
from arm_core.datasets.bags.files.containers import Receiver, read_messages
from arm_core.datasets.bags.files.finding import earlier_parts
from arm_core.datasets.bags.files.messages import SECOND, is_wanted
from arm_core.datasets.bags.files.streams import BATCH, Bag, decompressed, full_type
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
        if self.moving_topic or self.static_topic:
            untimed = 0
            for path in bag.files:
                part = _Part(path, self.log, self.moving_topic, self.static_topic)
                part.untimed = untimed
                part.read(bag.since)
                untimed = part.untimed

    def borrow_static(self) -> None:
        """Add /tf_static from the earlier parts of a split recording, which may alone have it."""
        if self._has_borrowed or self._bag.since:
            return
        self._has_borrowed = True
        begins = min(int(stream.columns["received"][0]) for stream in self._bag.streams)
        for path in earlier_parts(self._bag.files[0]):
            trial = _Part(path, TransformLog(), None, self._static_name)
            trial.read()
            # Numbered files may also be separate recordings, between which a camera was moved.
            if abs(begins - trial.last) > LONGEST_SEAM:
                return
            if trial.log.frames:
                _Part(path, self.log, None, self._static_name).read()
                self.lent_by = path
            begins = trial.first


class _Part:
    """Reads one file's transforms into a log. `first` and `last` are times of its other topics."""

    def __init__(
        self, path: Path, log: TransformLog, moving: str | None, static: str | None
    ) -> None:
        self.log = log
        self.first = 0
        self.last = 0
        self.untimed = 0  # the count that `Bag` puts in place of times of receipt that are zero
        self._path = path
        self._static = static
        self._topics = moving, static
        self._waiting: dict[tuple[str, bool], tuple[list[int], list[bytes]]] = {}

    def read(self, since: int = 0) -> None:
        read_messages(self._path, self._subscribe, since)
        for topic, is_ros1 in self._waiting:
            self._decode(topic, is_ros1)

    def _subscribe(self, topic: str, kind: str, encoding: str) -> Receiver | None:
        if topic not in self._topics or encoding not in ("cdr", "ros1"):
            return self._note_time if is_wanted(topic, full_type(kind)) else None
        is_ros1 = encoding == "ros1"
        times, messages = self._waiting.setdefault((topic, is_ros1), ([], []))

        def receive(time: int, raw: bytes) -> None:
            times.append(time or self.untimed)
            messages.append(raw)
            if len(messages) == BATCH:
                self._decode(topic, is_ros1)

        return receive

    def _note_time(self, time: int, _: bytes) -> None:
        self.first = self.first or time
        self.last = time
        self.untimed += time == 0

    def _decode(self, topic: str, is_ros1: bool) -> None:
        times, messages = self._waiting[topic, is_ros1]
        try:
            plain = messages if is_ros1 else [decompressed(raw) for raw in messages]
            self.log.add(plain, np.array(times, np.int64), topic == self._static, is_ros1)
        except (SerdeError, zstandard.ZstdError, IndexError, OverflowError, TypeError) as error:
            raise InputError(
                f"{self._path.name} is damaged: a message on {topic} is no {TRANSFORMS}. "
                "Copy or record it again."
            ) from error
        check_size(values=2 * self.log.values)  # They are float64, and the limit is of float32.
        times.clear()
        messages.clear()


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
