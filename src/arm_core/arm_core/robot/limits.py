"""Bound position targets. The guard and the simulator share this, so a policy learns with it."""

import numpy as np

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.robot.speed_limits import BrakingLimits
from arm_core.robot.table_clearance import TableClearance
from arm_core.support.arrays import Array

INSET = 0.001  # m inside the workspace and above the table, at which a target that left is aimed
DAMPING = 1e-4  # m², for a stretched arm
BRAKING_SHARE = 0.8  # of the speed from which a joint can still stop at its limit
TABLE_RETRIES = 2  # Lifting the hand also tilts it, which can leave a fingertip too low.


class Limiter:
    """Each target is reached within one `period`. Arrays are (..., joints)."""

    def __init__(self, robot: RobotProfile, period: float) -> None:
        assert robot.workspace and robot.tool
        safety = robot.safety
        lower_limits, upper_limits = np.array([joint.limits for joint in robot.joints]).T
        max_speeds = np.array([joint.max_speed for joint in robot.joints])
        self._kinematics = Kinematics(robot)
        self._tool_point = np.array([*robot.tool.xyz, 1])
        self._lowest_angles = lower_limits + safety.limit_margin
        self._highest_angles = upper_limits - safety.limit_margin
        self._max_step = safety.max_step
        self._max_travel = safety.speed_share * period * max_speeds
        self._braking_seconds = BRAKING_SHARE * period
        self._braking = BrakingLimits(robot)
        room = self._braking.room_for(self._max_travel / self._braking_seconds)
        self._brakes_below = lower_limits + room
        self._brakes_above = upper_limits - room
        self._low_corner = np.array(robot.workspace.lowest)
        self._high_corner = np.array(robot.workspace.highest)
        self._table = TableClearance(robot) if robot.table else None

    def limit(self, target: Array, measured: Array, desired: Array) -> Array:
        """The nearest allowed target, in rad. An arm that is outside a limit may move back in.

        `desired` is where the controller wants the arm now.
        """
        target = self._limit_joints(target, measured, desired)
        violations = self.violations(target)
        has_left = violations.any(-1)
        if has_left.any():
            arrays = [*np.broadcast_arrays(target, measured, desired), violations]
            target[has_left] = self._slide(*(array[has_left] for array in arrays))
        return target

    def violations(self, angles: Array) -> Array:
        """In m: the hand outside the workspace, then the hand and each link under the table."""
        frames = self._kinematics.joint_frames(angles)
        hand = frames[..., -1, :3, :] @ self._tool_point
        outside = np.abs(hand - hand.clip(self._low_corner, self._high_corner))
        outside = outside.sum(-1, keepdims=True)
        if self._table is None:
            return outside
        return np.concatenate([outside, np.maximum(self._table.depths(frames), 0)], axis=-1)

    def outside(self, angles: Array) -> Array:
        """The sum of the `violations`, in m."""
        return self.violations(angles).sum(-1)

    def _slide(self, wish: Array, measured: Array, desired: Array, violations: Array) -> Array:
        """Go along the workspace's wall or the table if that can be done, and else stay."""
        before = self.violations(desired)
        target = self._limit_joints(wish + self._step_back(wish), measured, desired)
        is_worse = self.violations(target) > before
        for _ in range(TABLE_RETRIES):
            is_too_low = is_worse[:, 1:].any(-1, keepdims=True)
            if not is_too_low.any():
                break
            lifted = self._limit_joints(target + self._step_back(target), measured, desired)
            target = np.where(is_too_low, lifted, target)
            is_worse = self.violations(target) > before
        target = np.where(is_worse.any(-1, keepdims=True), desired, target)
        # From far outside, as from a mock arm's zeros, one linear step can lead astray.
        is_returning = (violations <= before).all(-1, keepdims=True)
        return np.where(is_returning, wish, target)

    def _step_back(self, angles: Array) -> Array:
        """One step of inverse kinematics by damped least squares, for `angles` (arms, joints)."""
        hand_frame, jacobian = self._kinematics.hand_frame_and_jacobian(angles)
        hand = hand_frame[:, :3, 3]
        jacobian = jacobian[:, :3]
        error = hand.clip(self._low_corner + INSET, self._high_corner - INSET) - hand
        if self._table:
            frames = self._kinematics.joint_frames(angles)
            lifts = self._table.depths(frames) + INSET
            normal = self._table.normal
            shortfall = lifts[:, 0] - error @ normal
            error += normal * np.maximum(shortfall, 0)[:, None]
            is_low = lifts[:, 1:] > 0
            if is_low.any():
                link_rows = self._table.link_jacobian(frames) * is_low[..., None]
                jacobian = np.concatenate([jacobian, link_rows], axis=1)
                error = np.concatenate([error, lifts[:, 1:] * is_low], axis=1)
        transposed = jacobian.swapaxes(-1, -2)
        square = jacobian @ transposed + DAMPING * np.eye(error.shape[1])
        column = error[..., None]
        solution = np.linalg.solve(square, column)
        return (transposed @ solution)[..., 0]

    def _limit_joints(self, target: Array, measured: Array, desired: Array) -> Array:
        lowest = np.minimum(self._lowest_angles, desired)
        highest = np.maximum(self._highest_angles, desired)
        target = target.clip(measured - self._max_step, measured + self._max_step)
        target = target.clip(lowest, highest)
        target = target.clip(desired - self._max_travel, desired + self._max_travel)
        if not ((target < self._brakes_below) | (target > self._brakes_above)).any():
            return target
        # The speed is that which is allowed at the end of the step, where it is least.
        down = self._braking_seconds * self._braking.downward(target)
        up = self._braking_seconds * self._braking.upward(target)
        return target.clip(desired - down, desired + up)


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
