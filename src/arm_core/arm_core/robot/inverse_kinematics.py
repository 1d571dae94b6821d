"""Joint angles that move the hand, by damped least squares. Arrays are for any number of arms."""

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

# How many metres of error a radian of error counts as. An arm with fewer than six joints
# cannot hold every orientation, and must not give up its position for one.
ORIENTATION_WEIGHT = 0.3
LOOSE_ORIENTATION_WEIGHT = 0.02
DAMPING = 4e-4  # m². Near a singularity it slows the hand, where the joints would race.
POSTURE_GAIN = 0.05  # the share of the way to the start pose that spare joints go in each step
SLOWING_DISTANCE = 0.15  # rad from its limit, a joint begins to leave the work to the others
SEARCH_STEPS = 300


class InverseKinematics:
    def __init__(self, robot: RobotProfile) -> None:
        self.kinematics = Kinematics(robot)
        self._start = robot.start
        self._max_step = robot.safety.max_step if robot.takes_positions else np.inf
        lower_limits, upper_limits = np.array([joint.limits for joint in robot.joints]).T
        self._lowest = lower_limits + robot.safety.limit_margin
        self._highest = upper_limits - robot.safety.limit_margin
        can_turn_freely = len(robot.joints) >= 6 and robot.takes_positions
        weight = ORIENTATION_WEIGHT if can_turn_freely else LOOSE_ORIENTATION_WEIGHT
        self._weights = np.repeat([1, weight], 3)
        self.start_pose = self.kinematics.hand_pose(robot.start)
        self._start_orientation = rotations.to_matrix(self.start_pose[3:])

    def step(self, angles: Array, shift: Array, turn: Array | None = None) -> Array:
        """The change of the angles that moves the hand by `shift` (..., 3), in m.

        `turn` (..., 3) is a rotation vector in the base frame. Without it, the hand keeps the
        orientation of the start pose. No joint changes by more than the profile's `max_step`.
        """
        frame, jacobian = self.kinematics.hand_frame_and_jacobian(angles)
        if turn is None:
            to_start = self._start_orientation @ frame[..., :3, :3].swapaxes(-1, -2)
            turn = rotations.to_vector(rotations.from_matrix(to_start))
        wanted = np.concatenate([shift, turn], axis=-1) * self._weights
        jacobian = jacobian * self._weights[:, None]

        posture = POSTURE_GAIN * (self._start - angles)
        change = _least_squares(jacobian, wanted, posture, mobility=np.ones_like(posture))
        room = np.where(change > 0, self._highest - angles, angles - self._lowest)
        mobility = (room / SLOWING_DISTANCE).clip(0, 1)
        if (mobility < 1).any():
            change = _least_squares(jacobian, wanted, posture * mobility, mobility)

        # All joints are slowed alike, since slowing only some would change the hand's direction.
        change /= np.maximum(np.abs(change).max(-1, keepdims=True) / self._max_step, 1)
        lowest = np.minimum(self._lowest - angles, 0)
        highest = np.maximum(self._highest - angles, 0)
        return change.clip(lowest, highest)

    def search(self, pose: Array, angles: Array) -> Array:
        """From `angles` (..., joints), go as near to the hand's `pose` (7,) as small steps lead."""
        for _ in range(SEARCH_STEPS):
            hand = self.kinematics.hand_pose(angles)
            turn = rotations.turn_between(hand[..., 3:], pose[3:])
            angles = angles + self.step(angles, pose[:3] - hand[..., :3], turn)
        return angles


def _least_squares(jacobian: Array, wanted: Array, posture: Array, mobility: Array) -> Array:
    """The change nearest to `posture` that gives the `wanted` motion of the hand."""
    weighted = jacobian.swapaxes(-1, -2) * mobility[..., None]
    error = wanted[..., None] - jacobian @ posture[..., None]
    force = np.linalg.solve(jacobian @ weighted + DAMPING * np.eye(6), error)
    return posture + (weighted @ force)[..., 0]
