"""Whether one arm's hand can take the place of another's, in a task or under a policy."""

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.support.lookup import HARDWARE_NAMES

MOST_TURN = 0.2  # rad between the hands in their start poses
LEAST_OPENING_SHARE = 0.9
HALF_TURN_OF_HAND = np.array([0.0, 0.0, 0.0, 1.0])


def start_mismatches(robot: RobotProfile, original: RobotProfile, turns: bool) -> list[str]:
    """A hand that never `turns` may also start with its fingers swapped."""
    wanted = Kinematics(original).hand_pose(original.start)
    found = Kinematics(robot).hand_pose(robot.start)[3:]
    alike = [found] if turns else [found, rotations.multiply(found, HALF_TURN_OF_HAND)]
    if (
        np.linalg.norm(rotations.turn_between(np.array(alike), wanted[3:]), axis=1).min()
        < MOST_TURN
    ):
        return []
    solver = InverseKinematics(robot)
    angles = solver.search(wanted, robot.start)
    reached = solver.kinematics.hand_pose(angles)
    if np.linalg.norm(rotations.turn_between(reached[3:], wanted[3:])) > MOST_TURN:
        return ["its hand points another way at the start"]
    return [
        f"its hand points another way at the start (try start_pose: {angles.round(2).tolist()})"
    ]


def gripper_mismatches(robot: RobotProfile, original: RobotProfile) -> list[str]:
    """Of two arms that both have a gripper."""
    assert robot.gripper and original.gripper
    found = robot.gripper.fingers.opening
    wanted = original.gripper.fingers.opening
    if found >= LEAST_OPENING_SHARE * wanted:
        return []
    return [f"its gripper opens {1000 * found:.0f} mm, not {1000 * wanted:.0f} mm"]


def shipped_arm_with(joints: tuple[str, ...]) -> str | None:
    """For a file that names its arm's joints and not its profile."""
    return next((name for name in HARDWARE_NAMES if load_robot(name).joint_names == joints), None)
