"""A step for each joint, in rad from its measured angle."""

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.actions.kind import ActionKind
from arm_core.support.arrays import Array


class JointDelta(ActionKind):
    name = "joint_delta"
    commands_positions = True
    least_scale = 0.02

    def bounds(self, robot: RobotProfile) -> Array:
        return np.full(len(robot.joints), robot.safety.max_step)

    def to_command(self, robot: RobotProfile, actions: Array, angles: Array) -> Array:
        return angles + actions

    def from_command(self, robot: RobotProfile, commands: Array, angles: Array) -> Array:
        return commands - angles
