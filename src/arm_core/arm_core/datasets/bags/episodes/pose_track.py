"""One pose that a task observes, on the arm's clock."""

import numpy as np

from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.stretches import Hole
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_core.transforms.poses import with_one_sign
from arm_core.transforms.sightings import Sightings

ANNOUNCED_WITHIN = 2 * SECOND  # A fixed pose, such as a goal, may be sent a few times at first.
NEAR_ORIGIN = 0.1  # m


class PoseTrack:
    """One located field. `holes` are where its tracker was silent or had lost it."""

    def __init__(self, field: Field, source: str, seen: Sightings, states: ArmStates) -> None:
        """`seen` is in the base frame, and not empty. `source` names it in a sentence."""
        poses = with_one_sign(seen.poses)
        self._values = field.rules.from_pose(poses[:, :3], poses[:, 3:])
        self._times = seen.times

        is_brief = self._times[-1] - self._times[0] < ANNOUNCED_WITHIN
        is_fixed = is_brief and (self._values == self._values[0]).all()
        self.holes: list[Hole]
        if seen.is_static:
            self.holes = []
        # A goal may also be sent anew for each episode, and then holds until the next.
        elif not seen.dropped and (is_fixed or is_occasional(self._times)):
            self.holes = [states.not_yet_heard(source, self._times)]
        else:
            self.holes = states.silences(source, self._times)

    def latest(self, times: Array) -> Array:
        """The value that held at each time, or else the first."""
        return self._values[(np.searchsorted(self._times, times, "right") - 1).clip(min=0)]


def is_occasional(times: Array) -> bool:
    return bool(np.quantile(np.r_[0, np.diff(times)], 0.8) > SECOND)


def empty_poses(received: Array, poses: Array) -> Array:
    """A tracker that has lost its object may send zeros, where the object never comes near."""
    distances = np.linalg.norm(poses[:, :3], axis=1)
    real = distances[distances > 0]
    if not len(real) or real.min() < NEAR_ORIGIN or is_occasional(received):
        return np.zeros(len(poses), bool)
    return distances == 0
