"""The poses that a task observes, on the arm's clock."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.conventions import is_named, prefer
from arm_core.datasets.bags.files.messages import POSE, SECOND
from arm_core.datasets.bags.files.streams import Bag, Stream
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.fields import Field
from arm_core.support import topic_names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

ANNOUNCED_WITHIN = 2 * SECOND  # A fixed pose, such as a goal, may be sent a few times at first.
NEAR_ORIGIN = 0.1  # m


class PoseTrack:
    """One located field. `holes` are where its tracker was silent or had lost it."""

    def __init__(
        self,
        field: Field,
        bag: Bag,
        own_streams: Sequence[Stream],
        robot: RobotProfile,
        states: ArmStates,
    ) -> None:
        stream = _find(field.name, bag, own_streams, robot)
        self.topic = stream.topic
        columns = stream.columns
        values = field.rules.from_pose(columns["position"], columns["quaternion"])
        known = np.isfinite(values).all(axis=1)
        if states.is_foreign and not _is_occasional(columns["received"]):
            known &= ~_empty_poses(columns["position"])
        if not known.any():
            raise InputError(f"the poses on {self.topic} all hold NaN. Record them again.")
        self._values = values[known]
        self._times = states.clock.place(columns["received"][known], columns["stamp"][known])
        problem = field.rules.problem(self._values)
        if problem:
            raise InputError(f"{self.topic} {problem}. Mend its publisher, and record it again.")

        is_brief = self._times[-1] - self._times[0] < ANNOUNCED_WITHIN
        is_fixed = is_brief and (self._values == self._values[0]).all()
        # A goal may also be sent anew for each episode, and then holds until the next.
        if known.all() and (is_fixed or _is_occasional(self._times)):
            self.holes = [states.not_yet_heard(self.topic, self._times)]
        else:
            self.holes = states.silences(self.topic, self._times)

    def latest(self, times: Array) -> Array:
        """The value that held at each time, which must not come before the first."""
        return self._values[np.searchsorted(self._times, times, "right") - 1]


def _is_occasional(times: Array) -> bool:
    return bool(np.quantile(np.r_[0, np.diff(times)], 0.8) > SECOND)


def _empty_poses(positions: Array) -> Array:
    """A tracker that has lost its object may send zeros, where the object never comes near."""
    distances = np.linalg.norm(positions, axis=1)
    real = distances[distances > 0]
    if not len(real) or real.min() < NEAR_ORIGIN:
        return np.zeros(len(positions), bool)
    return distances == 0


def _find(name: str, bag: Bag, own_streams: Sequence[Stream], robot: RobotProfile) -> Stream:
    usual = topic_names.pose(name)
    remapped = robot.remap.get(usual, usual)
    for topic in (remapped, usual):
        streams = bag.streams if topic.startswith("/") else own_streams
        found = [s for s in streams if s.kind == POSE and is_named(s.topic, topic)]
        if found:
            break
    else:
        raise bag.lacks(f"poses on {remapped}", "Record them, or give --robot with no --task.")
    found = prefer(found, lambda stream: stream.topic.lstrip("/") == topic.lstrip("/"))
    topics = sorted({stream.topic for stream in found})
    if len(topics) > 1:
        raise InputError(
            f"has several poses of '{name}': {', '.join(topics)}. "
            f"Remap {usual} to one of them in the robot's profile."
        )
    stream = max(found, key=len)
    if stream.frame != robot.base_frame:
        raise InputError(
            f"{stream.topic} is in the frame '{stream.frame}', not '{robot.base_frame}'. "
            "Record it in the base frame."
        )
    return stream
