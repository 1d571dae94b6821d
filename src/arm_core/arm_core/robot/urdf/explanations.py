"""Sentences that let a user check an imported profile against the URDF."""

import numpy as np

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import Gripper, RobotProfile
from arm_core.robot.urdf.chain import Chain
from arm_core.robot.urdf.fingertips import Fingertips
from arm_core.robot.urdf.hand import Hand
from arm_core.robot.urdf.start_pose import FR3_HAND, Start
from arm_core.robot.urdf.tree import Tree
from arm_core.robot.urdf.values import as_vector, xyz_and_rpy
from arm_core.support.arrays import Array


def of_chain(chain: Chain) -> str:
    names = ", ".join(joint.name for joint in chain.joints)
    return f"The arm's joints are {names}. Its base frame is {chain.base}."


def of_tool(tree: Tree, chain: Chain, hand: Hand) -> str:
    xyz, rpy = xyz_and_rpy(np.linalg.inv(tree.frames(chain.last_link)[hand.link]) @ hand.frame)
    changes = []
    if any(xyz):
        changes.append(f"moved by xyz {list(xyz)}")
    if any(rpy):
        changes.append(f"turned by rpy {list(rpy)}")
    offset = f", {' and '.join(changes)}" if changes else ""
    return f"The hand is the frame of {hand.link}{offset}."


def of_gripper(tips: Fingertips, gripper: Gripper) -> str:
    followers = tips.mechanism.followers
    following = f" These follow it: {', '.join(followers)}." if followers else ""
    fingers = gripper.fingers
    return (
        f"The gripper's joint is {gripper.joint}: open at {gripper.open:g} with a gap of "
        f"{1000 * fingers.opening:.0f} mm, and closed at {gripper.closed:g} with "
        f"{1000 * fingers.closed_gap:.0f} mm.{following}"
    )


def of_fingers(tips: Fingertips, gripper: Gripper) -> str:
    fingers = gripper.fingers
    guess = f"The fingers close at {fingers.speed:g} m/s with {fingers.force:g} N."
    if len(tips.pads) == 1:
        guess += " The simulator plays the one moving jaw as two parallel fingers."
    if not tips.has_shapes:
        guess += (
            " Their shapes were not found, so their sizes, their gap and where their tips are "
            "come from their joints and masses. Measure those."
        )
    return guess


def of_start(robot: RobotProfile, start: Start) -> str:
    hand = Kinematics(robot).hand(robot.start)
    where = f"The start pose has the hand at {list(as_vector(hand, decimals=3))} m"
    if start.is_exact and np.allclose(hand, FR3_HAND, atol=2e-3):
        return f"{where}, pointing down, as the FR3's has."
    degrees = np.degrees(start.tilt)
    pointing = "pointing down" if degrees < 1 else f"{degrees:.0f}° from pointing down"
    return f"{where}, {pointing}. This arm cannot take the FR3's with room to move."


def of_given_tip(tip: Hand, hand: Hand) -> list[str]:
    """`hand` is the frame that would have been chosen."""
    offset = np.linalg.inv(tip.frame) @ hand.frame
    differences = []
    distance = np.linalg.norm(offset[:3, 3])
    if distance > 0.02:
        differences.append(f"is {1000 * distance:.0f} mm from the fingertips")
    if not np.allclose(offset[:3, :3], np.eye(3), atol=0.02):
        differences.append("has other axes than the FR3's hand when both point down")
    if not differences:
        return []
    remedy = "Leave out --tip to use the shipped tasks and other arms' policies."
    return [f"{tip.link} {' and '.join(differences)}. {remedy}"]


def of_bounds(robot: RobotProfile, chain: Chain, foot: Array) -> str:
    guess = "The workspace and the table follow from the arm's length. Fit them to your cell."
    if not robot.table:
        guess = "The workspace follows from the arm's length. The arm starts too low for a table."
    mount = chain.joints[0].parent
    if foot.any() and mount != chain.base:
        guess += f" The arm is not at the origin of {chain.base}. For tasks, give --base {mount}."
    if foot[2] < 0:
        guess += f" The simulator's table is at the height of {chain.base}, above this one."
    return guess
