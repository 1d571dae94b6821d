"""From a URDF's chain to a profile's joints."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import yourdfpy

from arm_core.robot.profile import Joint
from arm_core.robot.shapes import Link
from arm_core.robot.urdf.chain import Chain, swing_of
from arm_core.robot.urdf.tree import Tree
from arm_core.robot.urdf.values import as_vector, significant, xyz_and_rpy
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

GRAVITY = 9.81  # m/s²
GUESSED_SPEED = 1.0  # rad/s
GUESSED_LIMIT = 3.14  # rad
FASTEST_SPEED = 7.0  # rad/s. More is likely a placeholder.
LEAST_SWING = 0.2  # rad
ENDLESS_SWING = 3.0  # rad to each side of the start, so that a wrapped angle is never in doubt
MOTOR_ACCELERATION = 100  # rad/s², of a geared motor with no load, which gives its armature


def origins(tree: Tree, chain: Chain) -> list[Array]:
    """Each joint's frame in that of the one before it, with the fixed joints between them."""
    frames = tree.frames(chain.base)
    links = [chain.base, *(joint.child for joint in chain.joints)]
    return [np.linalg.inv(frames[parent]) @ frames[child] for parent, child in pairwise(links)]


def describe_joints(
    tree: Tree, chain: Chain, links: list[Link], hand: Array, hand_mass: float, notes: list[str]
) -> tuple[Joint, ...]:
    """`hand` (3,) is in the last link's frame. What was guessed is added to `notes`."""
    frames = origins(tree, chain)
    lengths = np.linalg.norm([*(frame[:3, 3] for frame in frames[1:]), hand], axis=1)
    masses = np.array([link.mass for link in links])
    masses[-1] += hand_mass

    guesses: dict[str, list[str]] = defaultdict(list)
    joints = []
    for index, (source, frame, link) in enumerate(zip(chain.joints, frames, links, strict=True)):
        levers = np.cumsum(lengths[index:]) - lengths[index:] / 2 + 0.05 * lengths.sum()
        holding_torque = GRAVITY * masses[index:] @ levers
        found: list[str] = []
        torque = _max_torque(source, holding_torque, found)
        xyz, rpy = xyz_and_rpy(frame)
        joint = Joint(
            name=source.name,
            limits=_limits(source, found),
            max_torque=torque,
            max_speed=_max_speed(source, found),
            axis=as_vector(source.axis, decimals=9),
            xyz=xyz,
            rpy=rpy,
            wraps=source.type == "continuous",
            armature=significant(torque / MOTOR_ACCELERATION, 2),
            link=link,
        )
        joints.append(joint)
        for guess in found:
            guesses[guess].append(source.name)
    notes += [f"{', '.join(names)}: {guess}" for guess, names in guesses.items()]
    return tuple(joints)


def limited_around(joint: Joint, start: float) -> Joint:
    """An endless joint gets limits within half a turn of its start."""
    if not joint.wraps:
        return joint
    return replace(joint, limits=(round(start - ENDLESS_SWING, 2), round(start + ENDLESS_SWING, 2)))


def _limits(joint: yourdfpy.Joint, guesses: list[str]) -> tuple[float, float]:
    if joint.type == "continuous":
        guesses.append(
            "endless, so limited to half a turn from the start, and taken to wrap at ±π."
        )
        return -2 * np.pi, 2 * np.pi
    if swing_of(joint) == np.inf:
        guesses.append(f"no limits in the URDF, so ±{GUESSED_LIMIT} rad. Enter the real ones.")
        return -GUESSED_LIMIT, GUESSED_LIMIT
    lower = joint.limit.lower or 0.0
    upper = joint.limit.upper or 0.0
    soft = joint.safety_controller
    if soft and (soft.soft_lower_limit or 0) < (soft.soft_upper_limit or 0):
        hard_swing = upper - lower
        lower = max(lower, soft.soft_lower_limit or 0.0)
        upper = min(upper, soft.soft_upper_limit or 0.0)
        if upper - lower < hard_swing - 1e-3:
            guesses.append("the limits are the narrower ones of <safety_controller>.")
    if not upper - lower >= LEAST_SWING:
        remedy = "Correct them, or make the joint fixed."
        raise InputError(f"joint '{joint.name}' has the limits {lower} to {upper} rad. {remedy}")
    return round(lower, 6), round(upper, 6)


def _max_speed(joint: yourdfpy.Joint, guesses: list[str]) -> float:
    speed = joint.limit.velocity if joint.limit else None
    if not (speed and 0 < speed < np.inf):
        guesses.append(f"no speed in the URDF, so max_speed is {GUESSED_SPEED:g} rad/s.")
        return GUESSED_SPEED
    if speed > FASTEST_SPEED:
        guesses.append("max_speed is the URDF's, but looks like a placeholder. Enter the real one.")
    return round(speed, 6)


def _max_torque(joint: yourdfpy.Joint, holding_torque: float, guesses: list[str]) -> float:
    """`holding_torque` holds the rest of the arm stretched out, in Nm."""
    effort = joint.limit.effort if joint.limit else None
    if effort and holding_torque / 10 < effort < np.inf:
        return effort
    guesses.append("no usable effort in the URDF, so max_torque is twice what holds the arm out.")
    return significant(2 * holding_torque, 2)
