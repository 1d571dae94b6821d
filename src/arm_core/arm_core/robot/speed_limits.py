"""How fast each joint may turn, which on some arms is less near its ends."""

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array


class BrakingLimits:
    """The speeds from which each joint can still stop at its limit. Angles are (..., joints)."""

    def __init__(self, robot: RobotProfile) -> None:
        self._lower, self._upper = np.array([joint.limits for joint in robot.joints]).T
        brakes = [joint.braking for joint in robot.joints]
        self._decelerations = np.array([brake.deceleration if brake else 1 for brake in brakes])
        self._offsets = np.array([brake.speed_offset if brake else -np.inf for brake in brakes])

    def downward(self, angles: Array) -> Array:
        """In rad/s, toward the lower limit. It is infinite for a joint with no `braking`."""
        return self._speeds(angles - self._lower)

    def upward(self, angles: Array) -> Array:
        return self._speeds(self._upper - angles)

    def room_for(self, speeds: Array) -> Array:
        """How far from a limit each joint may still have these speeds, in rad."""
        return np.maximum(speeds + self._offsets, 0) ** 2 / (2 * self._decelerations)

    def _speeds(self, room: Array) -> Array:
        speeds = np.sqrt(2 * self._decelerations * np.maximum(room, 0))
        return np.maximum(speeds - self._offsets, 0)
