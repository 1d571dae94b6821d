"""The hand's frame: z along the approach, y along the fingers' travel, origin at their tips."""

import re
from dataclasses import dataclass, replace

import numpy as np

from arm_core.robot.urdf.axes import across, frame_from, snapped, unit
from arm_core.robot.urdf.chain import Chain
from arm_core.robot.urdf.fingertips import Fingertips
from arm_core.robot.urdf.gripper import overhang_of
from arm_core.robot.urdf.joints import origins
from arm_core.robot.urdf.link_shapes import LinkShapes
from arm_core.robot.urdf.masses import centre_of
from arm_core.robot.urdf.tree import Tree, placed
from arm_core.support.arrays import Array

# What makers call the frames at an arm's end, from the least telling to the most.
TIP_NAMES = (
    r"(^|_)(ee|eef|flange|tip|tool\d*|hand)($|_)|effector",
    r"(^|_)tool0$",
    r"tcp|grasp|pinch|gripper_frame|ee_gripper|tool_?(frame|cent)",
)
NO_TIP_NAME = re.compile("camera|optical|sensor|imu|marker|(^|_)(ft|ar|tag)($|_)", re.IGNORECASE)
# How far a frame of the URDF may be from the fingertips to be taken for their point, in m.
NEAR_MEASURED_TIPS = 0.03
NEAR_GUESSED_TIPS = 0.08
LEAST_OFFSET = 0.001  # m, that shows a direction
HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Hand:
    frame: Array  # (4, 4), in the frame of the arm's last link
    link: str  # from which a user can measure it

    def half_turned(self) -> "Hand":
        """With the fingers swapped, which is the same gripper."""
        return replace(self, frame=self.frame @ HALF_TURN)


def hand_of_gripper(tips: Fingertips) -> Hand:
    """At the URDF's own frame between the fingertips, if it has one."""
    mechanism = tips.mechanism
    tree = mechanism.tree
    frames = tree.frames(mechanism.last_link)
    _, travel, approach = tips.axes[:3, :3].T
    point = placed(tips.axes, tips.meeting_point()) - overhang_of(tips) * approach

    radius = NEAR_MEASURED_TIPS if tips.has_shapes else NEAR_GUESSED_TIPS
    palm_depth = max(frames[root.child][:3, 3] @ approach for root in mechanism.roots)
    marks = {}
    for link in _possible_tips(tree, mechanism.last_link):
        origin = frames[link][:3, 3]
        distance = np.linalg.norm(origin - point)
        is_ahead = origin @ approach > palm_depth
        if tree.is_leaf(link) and is_ahead and distance < radius:
            marks[link] = (_rank(link), -distance)
    link = max(marks, key=marks.__getitem__, default=mechanism.roots[0].parent)
    if marks:
        point = frames[link][:3, 3]

    # Of the two directions, the one along the link's own axis.
    in_link = travel @ frames[link][:3, :3]
    travel = travel * np.sign(in_link[np.abs(in_link).argmax()])
    return Hand(frame_from(point, travel, approach), link)


def hand_of_flange(tree: Tree, chain: Chain, shapes: LinkShapes, tip: str | None) -> Hand:
    """For an arm with no gripper: at `tip` or the link that is named as one, with z outward."""
    frames = tree.frames(chain.last_link)
    link = tip or max(
        _possible_tips(tree, chain.last_link),
        key=lambda name: (_rank(name), round(np.linalg.norm(frames[name][:3, 3]), 4), name),
    )
    axes = frames[link][:3, :3].T
    point = frames[link][:3, 3]
    if np.linalg.norm(point) > LEAST_OFFSET:
        is_tool_frame = _rank(link) and axes[2] @ unit(point) > 0.3
        approach = axes[2] if is_tool_frame else snapped(point, axes[::-1])
    else:
        approach = _outward(tree, chain)
        outline = shapes.outline(chain.last_link)
        ends_at_hinge = abs(approach @ chain.joints[-1].axis) < 0.5
        if ends_at_hinge and len(outline) and not tip:
            point = approach * (outline @ approach).max()
    travel = axes[1] if abs(axes[1] @ approach) < 0.7 else axes[0]
    return Hand(frame_from(point, travel, approach), link)


def _outward(tree: Tree, chain: Chain) -> Array:
    """Where the last link points, if no frame shows it: along its joint's axis, as a flange."""
    axis = chain.joints[-1].axis
    frame = origins(tree, chain)[-1]
    arrival = frame[:3, 3] @ frame[:3, :3]  # from the joint before
    centre = centre_of(tree, chain.last_link)
    axis_before = chain.joints[-2:][0].axis @ frame[:3, :3]
    bends_as_the_one_before = len(chain.joints) > 1 and abs(axis_before @ axis) > 0.9
    sticks_out = np.linalg.norm(across(centre, axis)) > max(2 * abs(centre @ axis), 0.02)
    if bends_as_the_one_before or (sticks_out and len(chain.joints) < 6):
        for hint in (across(centre, axis), across(arrival, axis)):
            if np.linalg.norm(hint) > LEAST_OFFSET:
                return snapped(hint, np.eye(3))
    along = (arrival @ axis, centre @ axis, 1.0)
    return axis * np.sign(next(hint for hint in along if abs(hint) > LEAST_OFFSET))


def _possible_tips(tree: Tree, last_link: str) -> list[str]:
    others = tree.below(last_link, rigid=True)[1:]
    unwanted = {link for name in others if NO_TIP_NAME.search(name) for link in tree.below(name)}
    return [last_link, *(link for link in others if link not in unwanted or _rank(link))]


def _rank(link: str) -> int:
    ranks = (rank for rank, name in enumerate(TIP_NAMES, 1) if re.search(name, link.lower()))
    return max(ranks, default=0)
