"""A step of the hand from its measured pose, along the base frame's axes."""

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.actions.kind import ActionKind
from arm_core.support.arrays import Array

MOST_SHIFT = 0.04  # m
MOST_TURN = 0.1  # rad


class HandDelta(ActionKind):
    """x, y and z in m. The hand keeps the orientation that it has in the start pose."""

    name = "hand_delta"
    commands_positions = True
    moves_hand = True
    least_scale = 0.01

    def __init__(self, robot: RobotProfile) -> None:
        super().__init__(robot)
        self._solver = InverseKinematics(robot)

    def bounds(self) -> Array:
        return np.full(3, MOST_SHIFT)

    def to_command(self, actions: Array, angles: Array) -> Array:
        return angles + self._solver.step(angles, actions)

    def from_command(self, commands: Array, angles: Array) -> Array:
        kinematics = self._solver.kinematics
        return kinematics.hand(commands) - kinematics.hand(angles)


class HandPoseDelta(HandDelta):
    """x, y and z in m, and then a rotation vector in rad."""

    name = "hand_pose_delta"

    def bounds(self) -> Array:
        return np.repeat([MOST_SHIFT, MOST_TURN], 3)

    def to_command(self, actions: Array, angles: Array) -> Array:
        return angles + self._solver.step(angles, actions[..., :3], actions[..., 3:])

    def from_command(self, commands: Array, angles: Array) -> Array:
        start = self._solver.kinematics.hand_pose(angles)
        end = self._solver.kinematics.hand_pose(commands)
        turn = rotations.turn_between(start[..., 3:], end[..., 3:])
        return np.concatenate([end[..., :3] - start[..., :3], turn], axis=-1)
