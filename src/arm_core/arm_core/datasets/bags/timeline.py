"""A bag's joint states, on whose clock every other topic is placed."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.bags.streams import JOINTS, Bag, Stream
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, suggestion
from arm_core.support.topic_names import COMMAND

SAME_CLOCK_WITHIN = 1e9  # ns


def usual_rate(times: Array) -> float:
    gaps = np.diff(times[:100_000])
    return 1e9 / float(np.median(gaps[gaps > 0]))


class Timeline:
    """Times are in ns: the joint states' stamps if they are sound, or else the times of receipt."""

    def __init__(self, bag: Bag, joints: Sequence[str], within: str = "") -> None:
        """With no `joints`, all that are measured on the main topic. `within` is a namespace."""
        self._sources = [
            stream
            for stream in bag.streams
            if stream.kind == JOINTS and "position" in stream.columns and len(stream) > 1
            if not stream.is_named(COMMAND) and "command" not in stream.topic
            if stream.topic.startswith(within)
        ]
        if not self._sources:
            raise bag.lacks("joint states", "Record the arm's sensor_msgs/JointState topic too.")
        present = dict.fromkeys(name for source in self._sources for name in source.names)
        for name in joints:
            if name not in present:
                raise InputError(f"has no joint '{name}'. {suggestion(name, list(present)[:20])}")
        self._main = main = max(
            self._sources, key=lambda s: len(s) * len(set(s.names) & set(joints or s.names))
        )
        measured = (
            name
            for source in self._sources
            if source.topic == main.topic
            for name, first in zip(source.names, source.columns["position"].T, strict=True)
            if not np.isnan(first[:100]).all()
        )
        self.joints = tuple(joints or dict.fromkeys(measured))
        stamps, self._received = main.columns["stamp"], main.columns["received"]
        self.is_stamped = stamps[-1] > stamps[0] and bool((np.diff(stamps) >= 0).all())
        self.times = stamps if self.is_stamped else self._received
        self._placed = {(main, True): self.times}
        if self.times[-1] - self.times[0] < 1000 * len(self.times):
            raise InputError(
                f"{main.topic} has neither stamps nor times of receipt. Record it again."
            )

    def times_of(self, stream: Stream, stamped: bool = True) -> Array:
        """By its own stamps if they are on this clock. Else just after the state before it."""
        if (stream, stamped) not in self._placed:
            self._placed[stream, stamped] = self._place(stream, stamped)
        return self._placed[stream, stamped]

    def state_times(self, times: Array) -> Array:
        """Of the last state at or before each time."""
        states = self.times
        return times if times is states else states[np.searchsorted(states, times, "right") - 1]

    def _place(self, stream: Stream, stamped: bool) -> Array:
        before = np.searchsorted(self._received, stream.columns["received"], "right") - 1
        arrived = np.where(before < 0, self.times[0] - 1, self.times[before] + 1)
        stamps = stream.columns.get("stamp") if stamped and self.is_stamped else None
        if stamps is None or (np.diff(stamps) < 0).any():
            return arrived
        return stamps if np.median(np.abs(stamps - arrived)) < SAME_CLOCK_WITHIN else arrived

    def latest(self, stream: Stream, column: str, times: Array) -> Array:
        """The value that held at each time, which must not come before the stream's first."""
        if stream is self._main and times is self.times:
            return stream.columns[column]
        return stream.columns[column][np.searchsorted(self.times_of(stream), times, "right") - 1]

    def source_of(self, joint: str) -> Stream | None:
        if joint in self._main.names:
            return self._main
        return max((s for s in self._sources if joint in s.names), key=len, default=None)

    def values(self, joints: Sequence[str], column: str, times: Array) -> Array:
        """(times, joints), NaN where the bag does not measure `column`."""
        table = np.full((len(times), len(joints)), np.nan, np.float32)
        sources = [self.source_of(joint) for joint in joints]
        for source in dict.fromkeys(sources):
            if source and column in source.columns:
                rows = self.latest(source, column, times)
                for index in (i for i, its in enumerate(sources) if its is source):
                    table[:, index] = rows[:, source.names.index(joints[index])]
        return table
