"""One frame's pose in its parent, over time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arm_core.support.arrays import Array
from arm_core.transforms.poses import between, normalised

LONGEST_GAP = 500_000_000  # ns between two transforms, across which a frame is interpolated
HELD_PERIODS = 2.5  # for which a transform that is repeated unchanged outlasts its last message
LONGEST_HOLD = 3_000_000_000  # ns


class Edge(NamedTuple):
    """Two frames that TF joins. A static edge is one of /tf_static."""

    parent: str
    child: str
    is_static: bool

    def __str__(self) -> str:
        return f"the transform from {self.parent!r} to {self.child!r}"


@dataclass(frozen=True, eq=False)
class Link:
    """An edge's transforms as they were published, in order of time. There is at least one.

    A static transform's stamp means nothing, so its time is that of its receipt.
    """

    edge: Edge
    received: Array
    times: Array
    poses: Array

    def rows(self, chosen: Array) -> "Link":
        return Link(self.edge, self.received[chosen], self.times[chosen], self.poses[chosen])

    def covers(self, times: Array) -> Array:
        """Whether its pose at each time is known. A frame that moves is never extrapolated."""
        if self.edge.is_static:
            return np.ones(len(times), bool)
        before, after = self._neighbours(times)
        first = self.times[before]
        last = self.times[after]
        beyond = np.maximum(first - times, times - last)
        is_interpolated = (beyond <= 0) & (last - first <= LONGEST_GAP)

        # Such as a camera's calibration, which some nodes repeat on /tf once a second.
        is_unchanged = (self.poses[before] == self.poses[after]).all(axis=1)
        hold = np.minimum(HELD_PERIODS * (last - first), LONGEST_HOLD)
        is_held = is_unchanged & (beyond <= hold) & (last - first <= LONGEST_HOLD)
        return (times == first) | (times == last) | is_interpolated | is_held

    def at(self, times: Array) -> Array:
        """Its poses (times, 7), where it `covers` them. NaN where a transform is unsound."""
        if self.edge.is_static:
            return normalised(self.poses[self._latest(times).clip(min=0)])
        before, after = self._neighbours(times)
        # A transform at that very time is right whatever its neighbour holds.
        before = np.where(times >= self.times[after], after, before)
        after = np.where(times <= self.times[before], before, after)
        start = normalised(self.poses[before])
        if (before == after).all():
            return start
        gaps = (self.times[after] - self.times[before]).clip(min=1)
        shares = ((times - self.times[before]) / gaps).clip(0, 1)
        return between(start, normalised(self.poses[after]), shares)

    def is_heard_near(self, times: Array) -> Array:
        if self.edge.is_static:
            return times >= self.times[0]
        distances = [np.abs(self.times[rows] - times) for rows in self._neighbours(times)]
        return (np.minimum(*distances) <= LONGEST_GAP) | self.covers(times)

    def _latest(self, times: Array) -> Array:
        return np.searchsorted(self.times, times, "right") - 1

    def _neighbours(self, times: Array) -> tuple[Array, Array]:
        """The rows on either side of each time, or else the first two or the last two."""
        last_row = len(self.times) - 1
        before = self._latest(times).clip(0, max(last_row - 1, 0))
        return before, np.minimum(before + 1, last_row)
