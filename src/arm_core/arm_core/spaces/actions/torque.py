"""A torque for each joint, in Nm. Only simulated arms take these."""

from arm_core.spaces.actions.kind import ActionKind
from arm_core.support.arrays import Array


class Torque(ActionKind):
    name = "torque"
    commands_positions = False
    least_scale = 0.1

    def bounds(self) -> Array:
        return self._robot.max_torques

    def to_command(self, actions: Array, angles: Array) -> Array:
        return actions

    def from_command(self, commands: Array, angles: Array) -> Array:
        return commands
