"""How far an arm's joints can have turned between two states."""

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

SPEED_MARGIN = 1.25  # times a joint's max_speed
NOISE = 0.01  # rad
TURN = 2 * np.pi


class Reach:
    """Angles are (joints,), in rad."""

    def __init__(self, robot: RobotProfile) -> None:
        self._names = robot.joint_names
        self._speeds = SPEED_MARGIN * np.array([joint.max_speed for joint in robot.joints])
        self._wraps = np.array([joint.wraps for joint in robot.joints])
        self._any_wraps = bool(self._wraps.any())
        self._state_period = 1 / robot.state_rate

    def within(self, seconds: float) -> Array:
        """The most that each joint can seem to turn in so long."""
        # A driver that stamps states as it sends them can stamp two almost alike.
        return NOISE + self._speeds * max(seconds, self._state_period)

    def distances(self, first: Array, second: Array) -> Array:
        """For each joint. An endless joint goes the shorter way round."""
        change = second - first
        if self._any_wraps:
            change = np.where(self._wraps, change - TURN * np.round(change / TURN), change)
        return np.abs(change)

    def is_near(self, first: Array, second: Array, allowed: Array) -> bool:
        return bool((self.distances(first, second) <= allowed).all())

    def describe_jump(self, first: Array, second: Array) -> str:
        """To follow the topic's name in a sentence."""
        distances = self.distances(first, second)
        joint = self._names[int(distances.argmax())]
        return f"jumped by {distances.max():.3g} rad in {joint}, faster than the arm can move"
