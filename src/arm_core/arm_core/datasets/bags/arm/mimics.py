"""Find the joints that only follow another, such as a gripper's second finger."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.bags.conventions import shared_words, words_of
from arm_core.support.arrays import Array

STILL = 1e-3  # m or rad. A joint that moves less shows nothing about what it follows.
FINGER_MISFIT = 0.03  # of its stroke. Two fingers may each have a sensor.
EXACT = 1e-6  # rad
FEWEST_MOTIONS = 3
MOST_ARM_MIMICS = 2  # More are a second arm that mirrors the first.


def find_mimics(
    joints: Sequence[str], gripper_joints: Sequence[str], angles: Array
) -> dict[str, str]:
    """Each mimic joint, and the joint that it follows. `angles` is (samples, joints)."""
    columns = dict(zip(joints, angles.T.astype(float), strict=True))
    arm = [name for name in joints if name not in gripper_joints]

    mimics: dict[str, str] = {}
    for name, leader in _pairs(gripper_joints):
        same_gripper = _prefix(name, arm) == _prefix(leader, arm)
        if same_gripper and leader not in mimics and _follows(columns[name], columns[leader]):
            mimics.setdefault(name, leader)

    # In a simple motion, free joints move in proportion too. So an arm's joint must be an exact
    # copy, in a recording of several independent motions.
    arm_mimics: dict[str, str] = {}
    for name, leader in _pairs(arm):
        if _is_copy(columns[name], columns[leader]):
            arm_mimics.setdefault(name, leader)
    if 0 < len(arm_mimics) <= MOST_ARM_MIMICS:
        table = np.array([columns[name] - columns[name].mean() for name in arm])
        if np.linalg.matrix_rank(table, tol=STILL * np.sqrt(len(angles))) >= FEWEST_MOTIONS:
            mimics |= arm_mimics
    return mimics


def _pairs(joints: Sequence[str]) -> list[tuple[str, str]]:
    """Each joint with each that may lead it. The driver's order, which varies, does not decide."""
    ranked = sorted(joints, key=lambda name: ("mimic" in name, "right" in name, len(name), name))
    return [(name, leader) for index, name in enumerate(ranked) for leader in ranked[:index]]


def _prefix(finger: str, arm: Sequence[str]) -> list[str]:
    """The words that a finger shares with the joints of its arm, such as `left`."""
    return words_of(finger)[: max((shared_words(finger, joint) for joint in arm), default=0)]


def _follows(finger: Array, leader: Array) -> bool:
    stroke = np.ptp(finger)
    if max(stroke, np.ptp(leader)) < 2 * STILL:
        return bool(np.abs(finger - leader).max() < 2 * STILL)
    if min(stroke, np.ptp(leader)) < STILL:
        return False
    fitted = np.polyval(np.polyfit(leader, finger, 1), leader)
    return bool(np.std(finger - fitted) < max(FINGER_MISFIT * stroke, STILL))


def _is_copy(joint: Array, leader: Array) -> bool:
    return bool(
        np.ptp(joint) > STILL and min(np.ptp(joint - leader), np.ptp(joint + leader)) < EXACT
    )
