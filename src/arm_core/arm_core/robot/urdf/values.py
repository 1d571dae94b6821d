"""From arrays to the rounded values that a profile holds."""

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.shapes import Vector
from arm_core.support.arrays import Array

DECIMALS = 7  # 0.1 µm, or 0.1 µrad


def as_vector(values: Array, decimals: int = DECIMALS) -> Vector:
    x, y, z = (np.round(values, decimals) + 0.0).tolist()  # The sum turns -0.0 into 0.0.
    return x, y, z


def significant(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def xyz_and_rpy(frame: Array) -> tuple[Vector, Vector]:
    """A homogeneous transform as a URDF's origin."""
    # At a pitch of a quarter turn, roll and yaw are about one axis. Roll then takes all of it.
    is_upright = np.hypot(frame[0, 0], frame[1, 0]) < 1e-8
    yaw = 0.0 if is_upright else np.arctan2(frame[1, 0], frame[0, 0])
    rest = rotations.to_matrix(rotations.from_yaw(-yaw)) @ frame[:3, :3]
    roll = np.arctan2(-rest[1, 2], rest[1, 1])
    pitch = np.arctan2(-rest[2, 0], rest[0, 0])
    return as_vector(frame[:3, 3]), as_vector(np.array([roll, pitch, yaw]))
