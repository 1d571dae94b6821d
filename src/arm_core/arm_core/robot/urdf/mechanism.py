"""Which joints make up the gripper, and how they move together."""

from dataclasses import dataclass

import numpy as np
from yourdfpy import Joint

from arm_core.robot.urdf.chain import MOST_FINGER_JOINTS, joints_in_a_row, swing_of
from arm_core.robot.urdf.tree import FREE, Frames, Tree
from arm_core.support.arrays import Array

USUAL_SWING = 1.0  # rad to each side of zero, for fingers whose limits are a bare motor's


class NoGripper(Exception):
    """The joints past the arm's end are no gripper that a profile can hold. It says why."""


@dataclass(frozen=True)
class Mechanism:
    """A gripper with one degree of freedom. Frames are in that of the arm's last link."""

    tree: Tree
    last_link: str
    driver: Joint  # the one that the gripper's controller commands
    roots: list[Joint]  # where the fingers and their linkages meet the palm
    ends: dict[str, tuple[float, float]]  # of each driven joint, at a progress of 0 and of 1

    def position(self, progress: float) -> float:
        """The driver's."""
        return float(np.interp(progress, (0, 1), self.ends[self.driver.name]))

    def frames(self, progress: float) -> Frames:
        positions = {name: np.interp(progress, (0, 1), ends) for name, ends in self.ends.items()}
        return self.tree.frames(self.last_link, positions)

    @property
    def progress_at_zero(self) -> float:
        """In which the gripper was drawn, so its fingers point along the approach."""
        return float(np.interp(0, self.ends[self.driver.name], (0, 1)))

    @property
    def links(self) -> list[str]:
        return [link for root in self.roots for link in self.tree.below(root.child)]

    @property
    def followers(self) -> list[str]:
        joints = (self.tree.joint_above[link] for link in self.links)
        moved = (joint for joint in joints if self.tree.leader_of(joint).name in self.ends)
        return [joint.name for joint in moved if joint is not self.driver]


def find_mechanism(tree: Tree, last_link: str) -> Mechanism | None:
    """None if nothing moves past `last_link`. Raises `NoGripper` if that is something else."""
    branches = tree.moving_joints_on(last_link)
    if not branches:
        return None
    if any(joints_in_a_row(tree, joint) > MOST_FINGER_JOINTS for joint in branches):
        raise NoGripper("they are too many in a row for a finger")
    leaders = [tree.leader_of(joint) for joint in branches]
    driver = max(leaders, key=lambda joint: sum(leader is joint for leader in leaders))
    roots = [joint for joint, leader in zip(branches, leaders, strict=True) if leader is driver]
    if len(roots) > 1 or len(branches) == 1:
        if driver.child not in tree.below(last_link)[1:]:
            raise NoGripper("they follow one of the arm's joints")
        ends = {driver.name: _limits(driver, roots)}
        return Mechanism(tree, last_link, driver, roots, ends)

    # A motor's own joint may stand beside two fingers.
    roots = [joint for joint in branches if swing_of(joint) < np.inf and not joint.mimic]
    if len(roots) != 2 or roots[0].type != roots[1].type:
        raise NoGripper("they are not two fingers, and no <mimic> ties them to one joint")
    return _pair_up(tree, last_link, roots)


def _pair_up(tree: Tree, last_link: str, roots: list[Joint]) -> Mechanism:
    """Two fingers with no mimic tag go through their limits in opposite directions."""
    first, second = roots
    ends = {joint.name: _limits(joint, roots) for joint in roots}
    frames = tree.frames(last_link)
    if _direction(frames, first) @ _direction(frames, second) > 0:
        ends[second.name] = ends[second.name][::-1]
    return Mechanism(tree, last_link, first, roots, ends)


def _direction(frames: Frames, joint: Joint) -> Array:
    return frames[joint.child][:3, :3] @ joint.axis


def _limits(driver: Joint, roots: list[Joint]) -> tuple[float, float]:
    is_bounded = driver.type not in FREE and 0 < swing_of(driver) < np.inf
    is_wrist = len(roots) == 1 and driver.type == "revolute" and swing_of(driver) > np.pi
    if not is_bounded or is_wrist:
        raise NoGripper(f"the limits of '{driver.name}' do not say where it is open and closed")
    lower = driver.limit.lower or 0.0
    upper = driver.limit.upper or 0.0
    if driver.type == "revolute" and swing_of(driver) > np.pi and lower <= 0 <= upper:
        return max(lower, -USUAL_SWING), min(upper, USUAL_SWING)
    return lower, upper
