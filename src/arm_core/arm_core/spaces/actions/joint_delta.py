"""A step for each joint, in rad from its measured angle."""

import numpy as np

from arm_core.spaces.actions.kind import ActionKind
from arm_core.support.arrays import Array


class JointDelta(ActionKind):
    name = "joint_delta"
    commands_positions = True
    least_scale = 0.02

    def bounds(self) -> Array:
        return np.full(len(self._robot.joints), self._robot.safety.max_step)

    def to_command(self, actions: Array, angles: Array) -> Array:
        return angles + actions

    def from_command(self, commands: Array, angles: Array) -> Array:
        return commands - angles
