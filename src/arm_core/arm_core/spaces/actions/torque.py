"""A torque for each joint, in Nm. Only simulated arms take these."""

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.actions.kind import ActionKind
from arm_core.support.arrays import Array


class Torque(ActionKind):
    name = "torque"
    commands_positions = False
    least_scale = 0.1

    def bounds(self, robot: RobotProfile) -> Array:
        return robot.max_torques

    def to_command(self, robot: RobotProfile, actions: Array, angles: Array) -> Array:
        return actions

    def from_command(self, robot: RobotProfile, commands: Array, angles: Array) -> Array:
        return commands
