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
        safety, self._kinematics = robot.safety, Kinematics(robot)
        lowest, highest = np.array([joint.limits for joint in robot.joints]).T
        self._angles = lowest + safety.limit_margin, highest - safety.limit_margin
        self._step = safety.max_step
        self._travel = safety.speed_share * period * np.array([j.max_speed for j in robot.joints])
        self._box = np.array(robot.workspace.lowest), np.array(robot.workspace.highest)

    def limit(self, target: Array, measured: Array, desired: Array) -> Array:
        """`desired` is where the controller wants the arm now. What is outside may move back in."""
        target = self._limit_joints(target, measured, desired)
        if not self.outside(target).any():
            return target
        # Slide along the wall if that can be done, and else stay.
        hand, jacobian = self._kinematics.hand(target), self._kinematics.jacobian(target)
        miss = hand.clip(self._box[0] + INSET, self._box[1] - INSET) - hand
        miss *= self.outside(target)[..., None] > 0
        transposed = jacobian.swapaxes(-1, -2)
        push = np.linalg.solve(jacobian @ transposed + DAMPING * np.eye(3), miss[..., None])
        target = self._limit_joints(target + (transposed @ push)[..., 0], measured, desired)
        return np.where((self.outside(target) > self.outside(desired))[..., None], desired, target)

    def outside(self, angles: Array) -> Array:
        """Metres from the hand to the workspace."""
        hand = self._kinematics.hand(angles)
        return np.abs(hand - hand.clip(*self._box)).sum(-1)

    def _limit_joints(self, target: Array, measured: Array, desired: Array) -> Array:
        lowest, highest = self._angles
        target = target.clip(measured - self._step, measured + self._step)
        target = target.clip(np.minimum(lowest, desired), np.maximum(highest, desired))
        return target.clip(desired - self._travel, desired + self._travel)


class Ramp:
    """What a trajectory controller does with one point: a straight line from its desired pose."""

    def __init__(self, angles: Array) -> None:
        self._start = self.target = angles
        self._began, self._seconds = 0.0, 0.0

    def aim(self, target: Array, now: float, seconds: float) -> None:
        self._start, self.target = self.sample(now)[0], target
        self._began, self._seconds = now, seconds

    def sample(self, now: float) -> tuple[Array, Array]:
        """The desired angles and speeds."""
        if now >= self._began + self._seconds:
            return self.target, np.zeros_like(self.target)
        speeds = (self.target - self._start) / self._seconds
        return self._start + speeds * (now - self._began), speeds
