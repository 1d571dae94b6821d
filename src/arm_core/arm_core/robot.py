"""Robot profiles: an arm's joints, limits, kinematic chain and topics."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from arm_core.arrays import Array
from arm_core.config_files import parse, read_yaml

PROFILES = Path(__file__).parent / "robots"

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Joint:
    """A revolute joint, placed in the frame of the joint before it, as in URDF."""

    name: str
    axis: Vector
    limits: tuple[float, float]  # rad
    max_torque: float  # Nm
    damping: float  # Nm s/rad
    armature: float  # kg m²
    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)
    start: float = 0.0  # rad


@dataclass(frozen=True)
class RobotProfile:
    joints: tuple[Joint, ...]
    base_frame: str = "world"
    state_topic: str = "joint_states"
    command_topic: str = "effort_controller/commands"

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @property
    def max_torques(self) -> Array:
        return np.array([joint.max_torque for joint in self.joints], np.float32)


@cache
def load_robot(name: str) -> RobotProfile:
    path = PROFILES / f"{name}.yaml"
    return parse(RobotProfile, read_yaml(path), path)
