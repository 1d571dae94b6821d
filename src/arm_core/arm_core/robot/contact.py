"""What a profile says of contact: the table's plane, and the topic that reports forces."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from arm_core.robot.shapes import Number, Vector
from arm_core.support.arrays import Array
from arm_core.support.setting_types import NonNegative, Positive


@dataclass(frozen=True)
class Table:
    """The plane that every moving link stays above, in the base frame."""

    height: Number | None = None  # m along the normal. By default 0, or a lower workspace's floor.
    normal: Vector = (0.0, 0.0, 1.0)
    link_radius: NonNegative = 0.06  # m

    def __post_init__(self) -> None:
        if not math.isclose(math.hypot(*self.normal), 1, abs_tol=1e-3):
            raise ValueError("the table's normal must have length 1")


@dataclass(frozen=True)
class Contact:
    """A topic of external forces, and the limit at which the guard stops.

    A reading is a wrench (..., 6), as force and then torque, or joint torques (..., joints).
    """

    topic: str
    message_type: Literal["WrenchStamped", "JointState"] = "WrenchStamped"
    max_force: Positive | None = None  # N, of a wrench
    max_torque: Positive | None = None  # Nm, of a wrench
    max_joint_torques: tuple[Positive, ...] = ()  # Nm, of a JointState's efforts
    tap_seconds: Annotated[float, Field(ge=0, le=0.5)] = 0.0  # for which a limit may be passed

    def __post_init__(self) -> None:
        if self.is_wrench and self.max_force is None:
            raise ValueError("a contact topic of WrenchStamped needs max_force, in N")
        if self.is_wrench and self.max_joint_torques:
            raise ValueError("max_joint_torques needs message_type: JointState")

    @property
    def is_wrench(self) -> bool:
        return self.message_type == "WrenchStamped"

    @property
    def limits(self) -> Array:
        """One for each of the `magnitudes`."""
        if self.is_wrench:
            return np.array([self.max_force, self.max_torque or math.inf])
        return np.array(self.max_joint_torques)

    def magnitudes(self, readings: Array) -> Array:
        """Of the force and the torque (..., 2), or of each joint's torque (..., joints)."""
        if self.is_wrench:
            return np.linalg.norm(readings.reshape(*readings.shape[:-1], 2, 3), axis=-1)
        return np.abs(readings)

    def load(self, readings: Array) -> Array:
        """The largest share of a limit (...,). Above 1 the guard stops."""
        return (self.magnitudes(readings) / self.limits).max(-1)
