"""The poses that something was seen in, and why any of them could not be used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from arm_core.robot import rotations
from arm_core.support.arrays import Array
from arm_core.transforms.poses import is_known, normalised

HOLDS_NAN = "holds NaN"
NO_UNIT_QUATERNION = "has an orientation that is not a unit quaternion"


@dataclass(frozen=True, eq=False)
class Sightings:
    """Each array has a row for each. `problem` is a clause about those that were dropped."""

    received: Array
    times: Array
    poses: Array
    dropped: int = 0
    problem: str | None = None
    is_static: bool = False  # whether it all came from /tf_static, and so holds for ever

    def __len__(self) -> int:
        return len(self.times)

    @classmethod
    def joined(cls, parts: Sequence[Self], measured: int) -> Self:
        """What is left of so many, in order of time. One part may have what another dropped."""
        times = np.concatenate([part.times for part in parts])
        order = np.argsort(times, kind="stable")
        return cls(
            np.concatenate([part.received for part in parts])[order],
            times[order],
            np.concatenate([part.poses for part in parts])[order],
            max(measured - len(times), 0),
            max(parts, key=lambda part: part.dropped).problem,
            all(part.is_static for part in parts),
        )

    def checked(self, is_oriented: bool) -> Self:
        """The sound ones of `PoseStamped`s. A tracker of positions may send any orientation."""
        seen = self.only(is_known(self.poses if is_oriented else self.poses[:, :3]), HOLDS_NAN)
        poses = normalised(seen.poses)
        is_unit = is_known(poses)
        if is_oriented:
            return replace(seen, poses=poses).only(is_unit, NO_UNIT_QUATERNION)
        turns = np.where(is_unit[:, None], poses[:, 3:], rotations.IDENTITY)
        return replace(seen, poses=np.c_[seen.poses[:, :3], turns])

    def rows(self, chosen: Array) -> Self:
        return replace(
            self, received=self.received[chosen], times=self.times[chosen], poses=self.poses[chosen]
        )

    def only(self, is_usable: Array, problem: str) -> Self:
        """The rest are dropped. The problem that has cost the most is the one that is kept."""
        dropped = len(self) - int(is_usable.sum())
        if not dropped:
            return self
        worst = problem if dropped > self.dropped else self.problem
        return replace(self.rows(is_usable), dropped=self.dropped + dropped, problem=worst)
