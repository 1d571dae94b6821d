"""Bound position targets. The guard and the simulator share this, so a policy learns with it."""

import numpy as np

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

INSET = 0.001  # m inside the workspace, at which a target that left it is aimed
DAMPING = 1e-4  # m², for a stretched arm


class Limiter:
    """Each target is reached within one `period`. Arrays are (..., joints)."""

    def __init__(self, robot: RobotProfile, period: float) -> None:
        assert robot.workspace
        safety = robot.safety
        lower_limits, upper_limits = np.array([joint.limits for joint in robot.joints]).T
        max_speeds = np.array([joint.max_speed for joint in robot.joints])
        self._kinematics = Kinematics(robot)
        self._lowest_angles = lower_limits + safety.limit_margin
        self._highest_angles = upper_limits - safety.limit_margin
        self._max_step = safety.max_step
        self._max_travel = safety.speed_share * period * max_speeds
        self._low_corner = np.array(robot.workspace.lowest)
        self._high_corner = np.array(robot.workspace.highest)

    def limit(self, target: Array, measured: Array, desired: Array) -> Array:
        """The nearest allowed target, in rad. An arm that is outside a limit may move back in.

        `desired` is where the controller wants the arm now.
        """
        target = self._limit_joints(target, measured, desired)
        has_left = self.outside(target) > 0
        if not has_left.any():
            return target
        # Slide along the workspace's wall if that can be done, and else stay.
        sliding = target + self._step_back_inside(target, has_left)
        sliding = self._limit_joints(sliding, measured, desired)
        is_worse = self.outside(sliding) > self.outside(desired)
        return np.where(is_worse[..., None], desired, sliding)

    def outside(self, angles: Array) -> Array:
        """Metres from the hand to the workspace."""
        hand = self._kinematics.hand(angles)
        return np.abs(hand - hand.clip(self._low_corner, self._high_corner)).sum(-1)

    def _step_back_inside(self, angles: Array, has_left: Array) -> Array:
        """One step of inverse kinematics by damped least squares. It is zero unless `has_left`."""
        hand = self._kinematics.hand(angles)
        inside = hand.clip(self._low_corner + INSET, self._high_corner - INSET)
        error = np.where(has_left[..., None], inside - hand, 0)
        jacobian = self._kinematics.jacobian(angles)
        transposed = jacobian.swapaxes(-1, -2)
        force = np.linalg.solve(jacobian @ transposed + DAMPING * np.eye(3), error[..., None])
        return (transposed @ force)[..., 0]

    def _limit_joints(self, target: Array, measured: Array, desired: Array) -> Array:
        lowest = np.minimum(self._lowest_angles, desired)
        highest = np.maximum(self._highest_angles, desired)
        target = target.clip(measured - self._max_step, measured + self._max_step)
        target = target.clip(lowest, highest)
        return target.clip(desired - self._max_travel, desired + self._max_travel)


class Ramp:
    """What a trajectory controller does with one point: a straight line from its desired pose."""

    def __init__(self, angles: Array) -> None:
        self.target = angles
        self._start = angles
        self._began = 0.0
        self._seconds = 0.0

    def aim(self, target: Array, now: float, seconds: float) -> None:
        """Reach `target` (rad) `seconds` after `now`."""
        self._start, _ = self.sample(now)
        self.target = target
        self._began = now
        self._seconds = seconds

    def sample(self, now: float) -> tuple[Array, Array]:
        """The desired angles (rad) and speeds (rad/s)."""
        if now >= self._began + self._seconds:
            return self.target, np.zeros_like(self.target)
        speeds = (self.target - self._start) / self._seconds
        return self._start + speeds * (now - self._began), speeds
