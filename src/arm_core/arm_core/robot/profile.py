"""Robot profiles: an arm's joints, limits, kinematic chain and topics.

docs/reference/robots.md explains each key.
"""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from arm_core.robot.cameras import CAMERA_NAME, Camera
from arm_core.robot.contact import Contact, Table
from arm_core.robot.shapes import Fingers, Link, Number, Vector
from arm_core.support.arrays import Array
from arm_core.support.setting_types import NonNegative, Positive

RELATIVE_NAME = r"[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*"
FRANKA_HAND_ACTION = r"(franka|fr3|panda|fer)_gripper/gripper_action$|(^|/)grasp$"


@dataclass(frozen=True)
class Braking:
    """At d rad from a limit, a joint may near it at √(2 × deceleration × d) − speed_offset."""

    deceleration: Positive  # rad/s²
    speed_offset: NonNegative = 0.0  # rad/s


@dataclass(frozen=True)
class Joint:
    """A revolute joint, placed in the frame of the joint before it, as in URDF."""

    name: str
    limits: tuple[Number, Number]  # rad
    max_torque: Positive  # Nm
    max_speed: Positive | None = None  # rad/s
    braking: Braking | None = None
    axis: Vector = (0.0, 0.0, 1.0)
    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)
    wraps: bool = False  # the driver reports it within ±π
    gains: tuple[Positive, Positive] | None = None  # P and D, of a controller that sends torques
    damping: NonNegative = 0.0  # Nm s/rad
    armature: NonNegative = 0.3  # kg m²
    link: Link = field(default_factory=Link)


@dataclass(frozen=True)
class Tool:
    """The hand's point, in the last joint's frame."""

    xyz: Vector
    rpy: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Workspace:
    """The box in the base frame that the hand must not leave."""

    lowest: Vector
    highest: Vector


@dataclass(frozen=True)
class Gripper:
    action: str
    joint: str
    open: Number  # the joint's positions
    closed: Number
    effort: Positive | None = None  # N. Leave it out if the driver ignores it.
    action_type: Literal["GripperCommand", "ParallelGripperCommand", "Grasp"] | None = None
    state_topic: str | None = None  # if not the arm's
    fingers: Fingers = field(default_factory=Fingers)

    def __post_init__(self) -> None:
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        if self.interface == "Grasp" and self.effort is None:
            raise ValueError("a Grasp action needs an effort, in N")

    @property
    def is_franka_hand(self) -> bool:
        return re.search(FRANKA_HAND_ACTION, self.action) is not None

    @property
    def interface(self) -> str:
        """The action's type. The Franka Hand's GripperCommand would let go of most things."""
        return self.action_type or ("Grasp" if self.is_franka_hand else "GripperCommand")

    @property
    def package(self) -> str:
        """The ROS package that defines the action."""
        return "franka_msgs" if self.interface == "Grasp" else "control_msgs"

    def beside_action(self, name: str) -> str:
        """Another name in the action's namespace."""
        namespace, slash, _ = self.action.rpartition("/")
        return f"{namespace}{slash}{name}"


@dataclass(frozen=True)
class Safety:
    speed_share: Annotated[float, Field(gt=0, le=0.9)] = 0.5  # of each joint's max_speed
    max_step: Annotated[float, Field(gt=0, le=0.5)] = 0.1  # rad, from the measured angle
    limit_margin: NonNegative = 0.05  # rad
    homing_speed: Annotated[float, Field(gt=0, le=1)] = 0.4  # rad/s
    timeout: Annotated[float, Field(ge=0.02, le=2)] = 0.25  # s
    states_jitter: bool = True  # so two equal states are a sign of a frozen driver


@dataclass(frozen=True)
class RobotProfile:
    """An arm with a `tool` takes position targets. The others are simulated and take torques."""

    joints: Annotated[tuple[Joint, ...], Field(min_length=1, max_length=32)]
    hardware: bool = False
    mock: bool = False  # ros2_control's mock components or Gazebo, under the driver's names
    namespace: str = "/"
    base_frame: str = "world"
    state_topic: str = "joint_states"
    state_rate: Annotated[float, Field(ge=10, le=10_000)] = 100.0  # Hz
    reports_commands: bool = False  # in place of the measured angles
    max_torque_rate: Positive | None = None  # Nm/s
    command_topic: str = "effort_controller/commands"
    start_pose: tuple[Number, ...] = ()  # rad, zeros if empty
    tool: Tool | None = None
    workspace: Workspace | None = None
    table: Table | None = None
    contact: Contact | None = None
    gripper: Gripper | None = None
    safety: Safety = field(default_factory=Safety)
    frames: dict[str, str] = field(default_factory=dict)  # the TF frame of a pose, by its name
    remap: dict[str, str] = field(default_factory=dict)
    cameras: dict[str, Camera] = field(default_factory=dict)  # by the name that policies use

    def __post_init__(self) -> None:
        if self.mock:
            object.__setattr__(self, "contact", None)
            object.__setattr__(self, "safety", replace(self.safety, states_jitter=False))
        if len(set(self.joint_names)) < len(self.joints):
            raise ValueError("two joints have one name. Give each its own")
        if len(self.start_pose) not in (0, len(self.joints)):
            raise ValueError(f"start_pose needs {len(self.joints)} angles, one for each joint")
        for joint, start in zip(self.joints, self.start, strict=True):
            if not joint.limits[0] <= start <= joint.limits[1]:
                raise ValueError(f"start_pose puts {joint.name} outside its limits. Correct either")
            if not math.isclose(math.hypot(*joint.axis), 1, abs_tol=1e-3):
                raise ValueError(f"the axis of {joint.name} must have length 1")
        self._check_contact()
        self._check_cameras()
        self._check_names()
        if self.hardware or self.takes_positions:
            self._check_position_control()

    @cached_property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @cached_property
    def max_torques(self) -> Array:
        return np.array([joint.max_torque for joint in self.joints], np.float32)

    @cached_property
    def start(self) -> Array:
        """The angles (joints,) at which episodes begin, in rad."""
        return np.array(self.start_pose or [0.0] * len(self.joints))

    @property
    def takes_positions(self) -> bool:
        return self.tool is not None

    @property
    def controller(self) -> str:
        """The name of the controller that takes the commands."""
        return self.command_topic.rpartition("/")[0].rpartition("/")[2]

    @property
    def finger_topic(self) -> str:
        """Where the gripper's joint is reported."""
        if self.gripper and self.gripper.state_topic:
            return self.gripper.state_topic
        return self.state_topic

    def camera(self, name: str) -> Camera:
        return self.cameras.get(name) or Camera.simulated(name)

    def _check_cameras(self) -> None:
        for name in self.cameras:
            if not re.fullmatch(CAMERA_NAME, name):
                raise ValueError(f"'{name}' is no name for a camera. Use letters, digits and _")
        if len({camera.topic for camera in self.cameras.values()}) < len(self.cameras):
            raise ValueError("two cameras have one topic. Give each its own")

    def _check_contact(self) -> None:
        contact = self.contact
        joints = len(self.joints)
        if contact and not contact.is_wrench and len(contact.max_joint_torques) != joints:
            raise ValueError(f"contact needs {joints} max_joint_torques, one for each joint")
        if contact and contact.topic == self.state_topic:
            raise ValueError("contact needs a topic of external forces, and not state_topic")
        if self.reports_commands and self.hardware and not (contact or self.mock):
            raise ValueError(
                "only a contact topic shows that an arm with reports_commands is blocked. "
                "Give one, or have the driver measure and set reports_commands: false"
            )

    def _check_names(self) -> None:
        gripper = [self.gripper.action, self.finger_topic] if self.gripper else []
        contact = [self.contact.topic] if self.contact else []
        for topic in (self.state_topic, self.command_topic, *gripper, *contact):
            # An absolute name would let a simulated job reach the real driver.
            if not re.fullmatch(RELATIVE_NAME, topic):
                raise ValueError(f"'{topic}' must be a relative name. Put its prefix in namespace")
        names = [*self.remap, *self.remap.values()]
        names += [camera.topic for camera in self.cameras.values()]
        namespace = self.namespace.rstrip("/")
        if namespace:
            names.insert(0, namespace)
        for name in names:
            if not re.fullmatch(f"/?{RELATIVE_NAME}", name):
                raise ValueError(f"'{name}' is no ROS name. Use letters, digits, _ and /")

    def _check_position_control(self) -> None:
        if not self.command_topic.endswith("/joint_trajectory"):
            raise ValueError(
                "command_topic must be a trajectory controller's <controller>/joint_trajectory, "
                "because an effort controller keeps its last torque when the sender dies"
            )
        has_speeds = all(joint.max_speed for joint in self.joints)
        if not (self.tool and self.workspace and self.start_pose and has_speeds):
            raise ValueError("the guard needs tool, workspace, start_pose and each max_speed")
