"""Tell a person's input from what a device sends while nobody touches it.

Times are seconds of a monotonic clock. A pose is a position (3,), or one with a quaternion (7,).
"""

import math
from collections import deque

import numpy as np

from arm_core.robot import rotations
from arm_core.support.arrays import Array
from arm_sim_bridge.teleop.hand_input import LAPSE_SECONDS

LEAST_SPEED = 0.02  # m/s
LEAST_TURN_SPEED = 0.08  # rad/s

# A target is being moved if it goes this far in so long. Drift is slower, and noise is smaller.
LEAST_SHIFT = 0.02  # m
LEAST_TURN = 0.15  # rad
MOTION_SECONDS = 0.5

DROPOUT_SECONDS = 2.0  # for which a device that sends while idle may be silent, and is the same


def is_meant(velocity: Array, spin: Array) -> bool:
    """Of a twist, in m/s and rad/s."""
    is_finite = np.isfinite(velocity).all() and np.isfinite(spin).all()
    is_fast = math.hypot(*velocity) >= LEAST_SPEED or math.hypot(*spin) >= LEAST_TURN_SPEED
    return bool(is_finite and is_fast)


class TargetDevice:
    """Whatever sends targets for the hand on one topic.

    One that speaks only when it is used, as the page does, means each target as it is. One that
    never stops, as a tracked handle, may lie far from the hand. It counts once it is moved, and
    the hand then follows its motion from where the hand is.
    """

    def __init__(self) -> None:
        self._heard_at = -math.inf
        self._sends_while_idle = False
        self._idle_poses: deque[tuple[float, Array]] = deque()
        self._is_in_use = False
        self._clutch: tuple[Array, Array] | None = None  # its pose and the hand's, when first moved

    def let_go(self) -> None:
        """What it goes on sending is idle, until it is moved."""
        self._is_in_use = False
        self._clutch = None
        self._idle_poses.clear()

    def hear(self, now: float, pose: Array, hand: Array | None) -> Array | None:
        """The target that a person means, if any. Without the `hand` (7,), none can count."""
        silence = now - self._heard_at
        self._heard_at = now
        if silence > DROPOUT_SECONDS:
            self._sends_while_idle = False
        if silence > LAPSE_SECONDS:
            self.let_go()
            self._is_in_use = hand is not None and not self._sends_while_idle
        if not self._is_in_use and self._has_moved(now, pose) and hand is not None:
            self._is_in_use = True
            self._clutch = (pose, hand)
        if not self._is_in_use:
            return None
        return _moved_alike(pose, *self._clutch) if self._clutch else pose

    def _has_moved(self, now: float, pose: Array) -> bool:
        poses = self._idle_poses
        poses.append((now, pose))
        while now - poses[0][0] > MOTION_SECONDS:
            poses.popleft()
            self._sends_while_idle = True
        _, earlier = poses[0]
        is_shifted = math.dist(pose[:3], earlier[:3]) > LEAST_SHIFT
        return is_shifted or math.hypot(*_turn(earlier, pose)) > LEAST_TURN


class GripperDevice:
    """Whatever sends the gripper's value. One that repeats itself is idle."""

    def __init__(self) -> None:
        self._heard_at = -math.inf
        self._value = 0.0

    def is_news(self, now: float, value: float) -> bool:
        is_news = value != self._value or now - self._heard_at > DROPOUT_SECONDS
        self._heard_at = now
        self._value = value
        return is_news


def _turn(start: Array, end: Array) -> Array:
    if min(len(start), len(end)) == 3:
        return np.zeros(3)
    return rotations.turn_between(start[3:], end[3:])


def _moved_alike(pose: Array, start: Array, hand: Array) -> Array:
    """The `hand`, moved as the device has been from `start` to `pose`."""
    place = hand[:3] + pose[:3] - start[:3]
    if len(pose) == 3:
        return place
    return np.r_[place, rotations.multiply(rotations.from_vector(_turn(start, pose)), hand[3:])]
