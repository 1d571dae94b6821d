"""The scene as a person takes it in: late, and made up for by what they can foresee."""

from collections import deque
from itertools import pairwise

import numpy as np

from arm_core.robot import rotations
from arm_core.spaces.gripping import PARTLY_CLOSED, STILL_CLOSURE
from arm_core.spaces.layout import GRIPPER, HAND
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.task import OBJECT, Fields, Task

REACTION_SECONDS = 0.3
SLIDING_SPEED = 0.01  # m/s


class LateView:
    """Of one arm, for one episode."""

    def __init__(self, task: Task, first_observation: Array) -> None:
        self._layout = task.layout
        self._rate = task.rate
        # Two observations have been taken in, which shows motion. The rest are on their way.
        length = round(REACTION_SECONDS * task.rate) + 2
        self._recent = deque([self._layout.split(first_observation.astype(float))] * length, length)

    def add(self, observation: Array) -> None:
        self._recent.append(self._layout.split(observation.astype(float)))

    @property
    def seen_before(self) -> Fields:
        """One step before `seen`."""
        return self._recent[0]

    @property
    def seen(self) -> Fields:
        """As it was a reaction time ago."""
        return self._recent[1]

    def foreseen(self) -> Array:
        """The observation by which a person steers, who knows where they are leading the arm.

        The rest is seen late. The object is taken to follow a hand that holds it, or that has
        been seen to push it.
        """
        now = self._recent[-1]
        fields = now | {name: self.seen[name] for name in self._layout.located if name != HAND}
        if OBJECT in fields:
            fields[OBJECT] = self._foreseen_object()
        return self._layout.join(fields)

    def _foreseen_object(self) -> Array:
        pose = self.seen[OBJECT].copy()
        is_pushed = GRIPPER not in self.seen and self._is_sliding()
        for before, after in pairwise(list(self._recent)[1:]):
            if _is_holding(before, after):
                pose = _carried(pose, before[HAND], after[HAND])
            elif is_pushed:
                pose[:2] += after[HAND][:2] - before[HAND][:2]
        return pose

    def _is_sliding(self) -> bool:
        slide = self.seen[OBJECT][:2] - self.seen_before[OBJECT][:2]
        return bool(np.linalg.norm(slide) > SLIDING_SPEED / self._rate)


def _is_holding(before: Fields, after: Fields) -> bool:
    if GRIPPER not in after:
        return False
    closure = after[GRIPPER][0]
    is_still = abs(closure - before[GRIPPER][0]) < STILL_CLOSURE
    return bool(is_still and PARTLY_CLOSED[0] < closure < PARTLY_CLOSED[1])


def _carried(pose: Array, hand: Array, next_hand: Array) -> Array:
    """Each is a position (3,) or a pose (7,)."""
    if min(len(pose), len(hand)) == 3:
        return np.r_[pose[:3] + next_hand[:3] - hand[:3], pose[3:]]
    turn = rotations.from_vector(rotations.turn_between(hand[3:], next_hand[3:]))
    place = next_hand[:3] + rotations.rotate(turn, pose[:3] - hand[:3])
    return np.r_[place, rotations.multiply(turn, pose[3:])]
