"""A URDF's links and joints as a tree, and where each link is."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import yourdfpy
from yourdfpy import Joint

from arm_core.robot import rotations
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, suggestion

MAX_LINKS = 2000
ROTARY = ("revolute", "continuous")
FREE = ("floating", "planar")
JOINT_TYPES = (*ROTARY, "prismatic", "fixed", *FREE)

Frames = dict[str, Array]
"""Homogeneous transforms (4, 4), by the link's name."""


class Tree:
    def __init__(self, robot: yourdfpy.Robot) -> None:
        _check_names(robot)
        self.links = {link.name: link for link in robot.links}
        self.joints = {joint.name: joint for joint in robot.joints}
        self.materials = {material.name: material for material in robot.materials}
        self.joint_above = {joint.child: joint for joint in robot.joints}
        self._children: dict[str, list[Joint]] = {name: [] for name in self.links}
        for joint in robot.joints:
            self._complete(joint)
            self._children[joint.parent].append(joint)
        self.root = self._find_root()

    def require_link(self, name: str) -> None:
        if name not in self.links:
            raise InputError(f"has no link '{name}'. {suggestion(name, self.links)}")

    def is_leaf(self, link: str) -> bool:
        return not self._children[link]

    def path_to(self, link: str) -> list[Joint]:
        """The joints from the root outward."""
        path = []
        while link != self.root:
            path.append(self.joint_above[link])
            link = path[-1].parent
        return path[::-1]

    def below(self, link: str, rigid: bool = False) -> list[str]:
        """`link` and all that it carries, parents first. If `rigid`, only what is fixed to it."""
        links = [link]
        for parent in links:
            joints = self._children[parent]
            links += [joint.child for joint in joints if not rigid or joint.type == "fixed"]
        return links

    def moving_joints_on(self, link: str) -> list[Joint]:
        """Those whose parent is `link`, or is fixed to it."""
        joints = (joint for part in self.below(link, rigid=True) for joint in self._children[part])
        return [joint for joint in joints if joint.type != "fixed"]

    def leader_of(self, joint: Joint) -> Joint:
        """The joint that it mimics in the end, or else itself."""
        for _ in self.joints:
            if not joint.mimic:
                return joint
            if joint.mimic.joint not in self.joints:
                missing = f"'{joint.mimic.joint}', which is no joint"
                raise InputError(f"joint '{joint.name}' mimics {missing}. Correct the name.")
            joint = self.joints[joint.mimic.joint]
        raise InputError(f"joint '{joint.name}' mimics itself. Name another in its <mimic>.")

    def frames(self, origin: str, positions: Mapping[str, float] | None = None) -> Frames:
        """Of the link `origin` and all that it carries, in its frame. Other joints are at zero."""
        frames = {origin: np.eye(4)}
        for link in self.below(origin)[1:]:
            joint = self.joint_above[link]
            motion = np.eye(4)
            if joint.type in ROTARY:
                turn = joint.axis * self._position(joint, positions or {})
                motion[:3, :3] = rotations.to_matrix(rotations.from_vector(turn))
            elif joint.type == "prismatic":
                motion[:3, 3] = joint.axis * self._position(joint, positions or {})
            frames[link] = frames[joint.parent] @ joint.origin @ motion
        return frames

    def _position(self, joint: Joint, positions: Mapping[str, float]) -> float:
        if self.leader_of(joint) is joint:
            return positions.get(joint.name, 0.0)
        followed = self._position(self.joints[joint.mimic.joint], positions)
        return followed * joint.mimic.multiplier + joint.mimic.offset

    def _complete(self, joint: Joint) -> None:
        """Check it, and give it an origin and an axis of length 1."""
        name = f"joint '{joint.name}'"
        if joint.type not in JOINT_TYPES:
            choices = suggestion(joint.type, JOINT_TYPES)
            raise InputError(f"{name} is of the unknown type '{joint.type}'. {choices}")
        for link in (joint.parent, joint.child):
            if link not in self.links:
                raise InputError(f"{name} needs the link '{link}'. Add it, or correct the name.")
        if joint.origin is None:
            joint.origin = np.eye(4)
        if not np.isfinite(joint.origin).all():
            raise InputError(f"the origin of {name} is not finite. Correct it.")
        if joint.type in (*ROTARY, "prismatic"):
            length = np.linalg.norm(joint.axis)
            if joint.axis.shape != (3,) or not 0 < length < np.inf:
                raise InputError(f"the axis of {name} has no direction. Give it one, as in 0 0 1.")
            joint.axis = joint.axis / length

    def _find_root(self) -> str:
        """A link that no joint names is left out, as exporters leave such links behind."""
        roots = [name for name in self.links if name not in self.joint_above]
        roots = [name for name in roots if self._children[name]]
        if len(roots) > 1:
            raise InputError(f"'{roots[0]}' and '{roots[1]}' are not connected. Add a joint.")
        if not roots or len(self.below(roots[0])) != len(self.joints) + 1:
            raise InputError("its joints form a loop. A URDF must be a tree, so leave one out.")
        return roots[0]


def placed(frame: Array, points: Array) -> Array:
    """Points (..., 3) of a body whose homogeneous transform is `frame`."""
    return points @ frame[:3, :3].T + frame[:3, 3]


def _check_names(robot: yourdfpy.Robot) -> None:
    if not robot.joints:
        raise InputError("has no joints. If it only defines a macro, give the file that calls it.")
    if len(robot.links) > MAX_LINKS:
        raise InputError(f"has more than {MAX_LINKS:,} links. Give a file with the arm alone.")
    for problem, names in (
        ("two links are named", [link.name for link in robot.links]),
        ("two joints are named", [joint.name for joint in robot.joints]),
        ("two joints lead to the link", [joint.child for joint in robot.joints]),
    ):
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(f"{problem} '{name}'. Rename or remove one.")
