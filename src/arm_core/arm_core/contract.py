"""Measurements to observations, and actions to commands and back, for every way an arm is run."""

from collections.abc import Mapping, Sequence

import numpy as np

from arm_core.arrays import Array
from arm_core.errors import InputError
from arm_core.kinematics import Kinematics
from arm_core.layout import Layout, mismatches
from arm_core.robot import RobotProfile

POSITION, VELOCITY, GRIPPER, HAND = "joint_position", "joint_velocity", "gripper", "hand"
CLOSES_ABOVE = 0.5  # a gripper is open (0) or closed (1)
LOWEST_RATE = 5.0  # Hz


def arm_layout(robot: RobotProfile, rate: float, poses: Sequence[str], gripper: bool) -> Layout:
    joints = robot.joint_names
    fields = [(POSITION, len(joints)), (VELOCITY, len(joints)), *[(GRIPPER, 1)] * gripper]
    fields += [(pose, 3) for pose in poses]
    return Layout(tuple(fields), len(joints) + gripper, robot.action_kind, rate, joints)


def robot_mismatches(layout: Layout, robot: RobotProfile) -> list[str]:
    """Why a policy or demos of this layout cannot be used on this arm."""
    if not (layout.action_kind and layout.rate):
        return ["its files did not say what its actions are, or at what rate"]
    poses = [name for name in layout.columns if name not in (POSITION, VELOCITY, GRIPPER)]
    wrong = mismatches(layout, arm_layout(robot, layout.rate, poses, GRIPPER in layout.columns))
    if not LOWEST_RATE <= layout.rate <= robot.state_rate:
        wrong.append(f"rate in Hz is {layout.rate:g}, not {LOWEST_RATE:g} to {robot.state_rate:g}")
    if GRIPPER in layout.columns and not robot.gripper:
        wrong.append("it works a gripper, and the profile has none")
    return wrong


def joint_indices(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where each wanted joint stands in a message, which may hold others and in any order."""
    if missing := [name for name in wanted if name not in names]:
        raise InputError(f"lacks {', '.join(missing)}")
    return [names.index(name) for name in wanted]


class Contract:
    """Arrays are (..., width), for any number of arms or steps."""

    def __init__(self, layout: Layout, robot: RobotProfile) -> None:
        self.layout, self.robot, self.joints = layout, robot, len(robot.joints)
        self.has_gripper = GRIPPER in layout.columns
        self._kinematics = Kinematics(robot) if robot.tool and HAND in layout.columns else None
        own = (POSITION, VELOCITY, GRIPPER, HAND if self._kinematics else "")
        self.measured_poses = [name for name in layout.columns if name not in own]
        reach = [robot.safety.max_step] * self.joints if robot.tool else robot.max_torques
        self.lowest = np.r_[np.negative(reach), [0] * self.has_gripper].astype(np.float32)
        self.highest = np.r_[reach, [1] * self.has_gripper].astype(np.float32)

    def observe(self, measured: Mapping[str, Array]) -> Array:
        """From angles, speeds, the gripper's closure and `measured_poses`."""
        if self._kinematics:
            measured = {**measured, HAND: self._kinematics.hand(measured[POSITION])}
        return self.layout.join(measured)

    def command(self, actions: Array, angles: Array) -> tuple[Array, Array | None]:
        """Torques or target angles, and the gripper's value. `angles` are those observed."""
        actions = actions.clip(self.lowest, self.highest)
        joints = actions[..., : self.joints] + (angles if self.robot.takes_positions else 0)
        return joints, actions[..., self.joints] if self.has_gripper else None

    def action(self, joints: Array, gripper: Array | None, angles: Array) -> Array:
        """The inverse of `command`."""
        columns = [joints - angles if self.robot.takes_positions else joints]
        columns += [np.asarray(gripper)[..., None]] * self.has_gripper
        return np.concatenate(columns, axis=-1, dtype=np.float32)


def unwrap(robot: RobotProfile, angles: Array) -> Array:
    """Put each endless joint within half a turn of its start, where its angle does not jump."""
    wraps = [joint.wraps for joint in robot.joints]
    if not any(wraps):
        return angles
    return angles - wraps * np.round((angles - robot.start) / (2 * np.pi)) * 2 * np.pi


def closure(robot: RobotProfile, finger: Array) -> Array:
    """From the gripper joint's position to 0 when open and 1 when closed."""
    assert robot.gripper
    return ((finger - robot.gripper.open) / (robot.gripper.closed - robot.gripper.open)).clip(0, 1)
