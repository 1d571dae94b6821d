"""Which of a URDF's joints are the arm's."""

import re
from dataclasses import dataclass

import numpy as np
from yourdfpy import Joint

from arm_core.robot.urdf.tree import FREE, ROTARY, Tree
from arm_core.support.errors import InputError

MAX_JOINTS = 32
# Joints in a row, past a fork. With fewer it is a wheel, a head or a finger, and no arm.
LEAST_ARM_JOINTS = 3
MOST_FINGER_JOINTS = 4
FULL_ARM_JOINTS = 6  # A fork after so many is a hand, however long its fingers.
MOST_JAW_SWING = 2.3  # rad
JAW_NAME = re.compile("grip|jaw|finger|claw", re.IGNORECASE)
WRIST_NAME = re.compile("wrist|roll|rotat|twist|pitch", re.IGNORECASE)


@dataclass(frozen=True)
class Chain:
    base: str  # the link whose frame is the base frame
    joints: list[Joint]  # those that move, from the base outward

    @property
    def last_link(self) -> str:
        return self.joints[-1].child


def find_chain(tree: Tree, base: str | None, tip: str | None) -> Chain:
    """The joints from `base` to `tip`. Without a tip, up to the gripper or the arm's end."""
    for link in filter(None, (base, tip)):
        tree.require_link(link)
    end = tip or _follow_arm(tree, base or tree.root, joints_so_far=0)
    path = tree.path_to(end)
    base = base or _default_base(tree, path)
    parents = [joint.parent for joint in path]
    if base not in (*parents, end):
        raise InputError(f"'{base}' does not carry '{end}'. Give another --base or --tip.")
    path = path[parents.index(base) :] if base in parents else []

    joints = [joint for joint in path if joint.type != "fixed"]
    if not joints:
        raise InputError(f"has no arm joint after '{base}'. Give the hand's link with --tip.")
    if len(joints) > MAX_JOINTS:
        raise InputError(f"its arm has more than {MAX_JOINTS} joints. Give a nearer --tip.")
    for joint in joints:
        _refuse_unless_revolute(joint, joints)
    return Chain(base, joints)


def joints_in_a_row(tree: Tree, joint: Joint) -> int:
    """The most joints that are driven by themselves, on a way from `joint` to a leaf."""
    counts = {joint.parent: 0}
    for link in tree.below(joint.child):
        above = tree.joint_above[link]
        counts[link] = counts[above.parent] + (above.type != "fixed" and not above.mimic)
    return max(counts.values())


def swing_of(joint: Joint) -> float:
    """From one limit to the other, or infinite if it has none."""
    limit = joint.limit
    if joint.type == "continuous" or not limit:
        return np.inf
    return (limit.upper or 0) - (limit.lower or 0) or np.inf


def _follow_arm(tree: Tree, link: str, joints_so_far: int) -> str:
    """The link that the arm's last joint moves."""
    while True:
        branches = tree.moving_joints_on(link)
        if len(branches) > 1:
            has_wrist = joints_so_far > LEAST_ARM_JOINTS
            least = MOST_FINGER_JOINTS + 1 if has_wrist else LEAST_ARM_JOINTS
            branches = [joint for joint in branches if joints_in_a_row(tree, joint) >= least]
        if len(branches) > 1 and joints_so_far >= FULL_ARM_JOINTS:
            return link
        if len(branches) > 1:
            ends = ", ".join(_follow_arm(tree, joint.child, 1) for joint in branches)
            raise InputError(f"has several arms, which end in {ends}. Choose one with --tip.")
        if not branches or (joints_so_far and _is_finger(tree, branches[0], joints_so_far)):
            return link
        link = branches[0].child
        joints_so_far += branches[0].type in ROTARY


def _is_finger(tree: Tree, joint: Joint, joints_before: int) -> bool:
    """For a joint that is the only one on its link."""
    if joints_in_a_row(tree, joint) > 1:
        return False
    further = tree.moving_joints_on(joint.child)
    if any(tree.leader_of(other) is not joint for other in further):
        return False
    is_named = bool(JAW_NAME.search(f"{joint.name} {joint.child}"))
    if joint.type == "prismatic":
        return is_named or swing_of(joint) < 0.1
    if joint.mimic or WRIST_NAME.search(joint.name) or swing_of(joint) > 1.5 * np.pi:
        return False
    if is_named:
        return True
    # A jaw swings to one side of zero, about an axis across the last joint's. No wrist does.
    before = [other for other in tree.path_to(joint.parent) if other.type != "fixed"][-1]
    axis = tree.frames(before.child)[joint.child][:3, :3] @ joint.axis
    is_one_sided = min(abs(joint.limit.lower or 0), abs(joint.limit.upper or 0)) < 0.2
    is_across = abs(axis @ before.axis) < 0.1
    has_wrist = joints_before > LEAST_ARM_JOINTS
    return has_wrist and is_one_sided and is_across and swing_of(joint) < MOST_JAW_SWING


def _default_base(tree: Tree, path: list[Joint]) -> str:
    """The root. A `world` link gives way to a child that is in the same place or floats in it."""
    base = tree.root
    for joint in path:
        if joint.type not in ("fixed", *FREE):
            break
        is_same_place = joint.parent == base == "world" and np.allclose(joint.origin, np.eye(4))
        if is_same_place or joint.type in FREE:
            base = joint.child
    return base


def _refuse_unless_revolute(joint: Joint, joints: list[Joint]) -> None:
    if joint.type in ROTARY and not joint.mimic:
        return
    kind = f"mimics '{joint.mimic.joint}'" if joint.mimic else f"is {joint.type}"
    if joint is joints[-1]:
        remedy = f"If it belongs to the tool, give --tip {joint.parent}."
    else:
        remedy = f"If it only carries the arm, hold it still and give --base {joint.child}."
    rule = "an arm's joints must each turn by themselves"
    raise InputError(f"joint '{joint.name}' {kind}, and {rule}. {remedy}")
