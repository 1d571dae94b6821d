"""Measurements to observations, and actions to commands and back, however the arm is run."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.actions.joint_delta import JointDelta
from arm_core.spaces.actions.torque import Torque
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import (
    ARM_FIELD_KINDS,
    GRIPPER,
    HAND,
    POSITION,
    VELOCITY,
    Layout,
    mismatches,
)
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

CLOSES_ABOVE = 0.5  # A gripper is either open (0) or closed (1).
LOWEST_RATE = 5.0  # Hz
DEFAULT_RATE = 20.0  # Hz


def arm_layout(
    robot: RobotProfile,
    rate: float = DEFAULT_RATE,
    poses: Sequence[Field | str] = (HAND,),
    gripper: bool = False,
) -> Layout:
    """The joints, the gripper and these poses. The defaults suit an arm with no task.

    A pose that is given only by its name is a position.
    """
    joints = robot.joint_names
    widths = {POSITION: len(joints), VELOCITY: len(joints)}
    if gripper:
        widths[GRIPPER] = 1
    fields = [Field(name, ARM_FIELD_KINDS[name], (width,)) for name, width in widths.items()]
    fields += [Field.position(pose) if isinstance(pose, str) else pose for pose in poses]
    action_kind = JointDelta.name if robot.takes_positions else Torque.name
    return Layout(tuple(fields), len(joints) + gripper, action_kind, rate, joints)


def arm_layout_for(policy_layout: Layout, robot: RobotProfile) -> Layout:
    """What an arm must offer to a policy, which may itself see fewer fields."""
    has_gripper = GRIPPER in policy_layout.columns
    if not policy_layout.moves_hand:
        has_gripper |= policy_layout.action_dim > len(robot.joints)
    rate = policy_layout.rate or DEFAULT_RATE
    return arm_layout(robot, rate, policy_layout.located_fields, has_gripper)


def robot_mismatches(layout: Layout, robot: RobotProfile) -> list[str]:
    """Why a policy or demos of this layout cannot be used on this arm."""
    if not (layout.action_kind and layout.rate):
        return ["its files did not say what its actions are, or at what rate"]
    has_gripper = GRIPPER in layout.columns
    wrong = mismatches(layout, arm_layout(robot, layout.rate, layout.located_fields, has_gripper))
    if not LOWEST_RATE <= layout.rate <= robot.state_rate:
        wrong.append(f"rate in Hz is {layout.rate:g}, not {LOWEST_RATE:g} to {robot.state_rate:g}")
    if has_gripper and not robot.gripper:
        wrong.append("it works a gripper, and the profile has none")
    return wrong


class ArmInterface:
    """A layout on a robot. Arrays are (..., width), for any number of arms or steps."""

    def __init__(self, layout: Layout, robot: RobotProfile) -> None:
        assert layout.action_rules and layout.rate, "`robot_mismatches` names what is missing"
        self.layout = layout
        self.robot = robot
        self.rate = layout.rate
        self.joints = len(robot.joints)
        self.has_gripper = GRIPPER in layout.columns
        self._action_rules = layout.action_rules(robot)

        # Where the profile has a tool, the hand's pose follows from the angles.
        self._hand: Callable[[Array], Array] | None = None
        if robot.tool and HAND in layout.columns:
            kinematics = Kinematics(robot)
            self._hand = kinematics.hand_pose if HAND in layout.oriented else kinematics.hand
        self.measured_poses = [
            name for name in layout.located if name != HAND or self._hand is None
        ]

        bounds = self._action_rules.bounds()
        self.lowest = np.r_[-bounds, [0] * self.has_gripper].astype(np.float32)
        self.highest = np.r_[bounds, [1] * self.has_gripper].astype(np.float32)

    def observe(self, measured: Mapping[str, Array]) -> Array:
        """Observations, from the angles, the speeds, the gripper's closure and `measured_poses`."""
        if self._hand:
            measured = {**measured, HAND: self._hand(measured[POSITION])}
        return self.layout.join(measured)

    def command(self, actions: Array, angles: Array) -> tuple[Array, Array | None]:
        """Torques or target angles, and the gripper's value. `angles` are those observed."""
        actions = actions.clip(self.lowest, self.highest)
        if not self.has_gripper:
            return self._action_rules.to_command(actions, angles), None
        commands = self._action_rules.to_command(actions[..., :-1], angles)
        return commands, actions[..., -1]

    def action(self, commands: Array, gripper: Array | None, angles: Array) -> Array:
        """The inverse of `command`."""
        columns = [self._action_rules.from_command(commands, angles)]
        if self.has_gripper:
            columns.append(np.asarray(gripper)[..., None])
        return np.concatenate(columns, axis=-1, dtype=np.float32)


def joint_indices(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where each wanted joint stands in a message, which may hold others and in any order."""
    missing = [name for name in wanted if name not in names]
    if missing:
        raise InputError(f"lacks {', '.join(missing)}")
    return [names.index(name) for name in wanted]


def unwrap(robot: RobotProfile, angles: Array) -> Array:
    """Put each endless joint within half a turn of its start, where its angle does not jump."""
    wraps = [joint.wraps for joint in robot.joints]
    if not any(wraps):
        return angles
    turns = np.round((angles - robot.start) / (2 * np.pi))
    return angles - wraps * turns * 2 * np.pi


def closure(robot: RobotProfile, finger: Array) -> Array:
    """From the gripper joint's position to 0 when open and 1 when closed."""
    assert robot.gripper
    stroke = robot.gripper.closed - robot.gripper.open
    return ((finger - robot.gripper.open) / stroke).clip(0, 1)


def finger_gap(robot: RobotProfile, closures: Array) -> Array:
    """Metres between the fingers."""
    assert robot.gripper
    fingers = robot.gripper.fingers
    return fingers.opening - 2 * np.asarray(fingers.travel_at(closures))
