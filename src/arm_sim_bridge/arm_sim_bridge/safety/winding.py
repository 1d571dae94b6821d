"""Targets for an arm with endless joints, whose angles can be written with any number of turns.

The driver reports them within ±π. A controller whose URDF calls them revolute, as a Gen3's does
with `use_external_cable`, goes from the angle that it holds to a target by plain subtraction.
"""

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

TURN = 2 * np.pi


def wound_like(robot: RobotProfile, angles: Array, reference: Array) -> Array:
    """The same pose, with each endless joint within half a turn of `reference`. All in rad."""
    wraps = [joint.wraps for joint in robot.joints]
    return angles + TURN * np.round((reference - angles) / TURN) * wraps


def as_reported(robot: RobotProfile, angles: Array) -> Array:
    return wound_like(robot, angles, np.zeros_like(angles))
