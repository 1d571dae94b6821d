"""What the operator wants of the hand, from whichever device. It lapses unless it is repeated."""

import math
from collections.abc import Sequence

import numpy as np

from arm_core.robot import rotations
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.support.arrays import Array

LAPSE_SECONDS = 0.25
TOP_SPEED = 0.4  # m/s, at a stick's end
TOP_TURN_SPEED = 1.5  # rad/s
DEAD_ZONE = 0.1  # of a stick's travel
FARTHEST = 1000.0  # m, beyond which only a target's direction counts

# How far the aim may be ahead of the hand. That bounds the hand's speed, at any control rate.
LEASH = 0.08  # m
TURN_LEASH = 0.25  # rad

# As joy_node numbers an Xbox pad.
MOVE_STICKS = (1, 0, 4)  # the axes for x, y and z
TURN_STICKS = (0, 1, 3)  # for the turns about them
TURN_SIGNS = (1, -1, 1)  # so that fingers which point down swing the way the stick does
HOLD_TO_MOVE = 4  # LB
HOLD_TO_TURN = 5  # RB
GRIP = 0  # A
DISCARD = 1  # B
HAND_BACK = 2  # X
KEEP = 3  # Y

STILL = np.zeros(3)


class HandInput:
    """Times are seconds of a monotonic clock. Vectors are (3,), in the base frame.

    The hand has the orientation of the start pose until it is turned, and then the one in which
    the turn left it.
    """

    def __init__(self, period: float) -> None:
        self.gripper = 0.0  # 0 is open and 1 is closed
        self._period = period
        self._heard_at = -math.inf
        self._place: Array | None = None
        self._velocity: Array | None = None
        self._orientation: Array | None = None  # that was asked for
        self._spin = STILL
        self._kept_orientation: Array | None = None
        self._was_turning = False
        self._pressed: set[int] = set()

    def reset(self) -> None:
        """The arm is back at its start pose."""
        self.release()
        self.gripper = 0.0
        self._kept_orientation = None
        self._was_turning = False

    @property
    def is_gamepad_held(self) -> bool:
        return bool(self._pressed & {HOLD_TO_MOVE, HOLD_TO_TURN})

    def is_active(self, now: float) -> bool:
        return now - self._heard_at < LAPSE_SECONDS

    def go_to(self, now: float, place: Array, orientation: Array | None = None) -> None:
        """`place` is in m. `orientation` is a quaternion as w, x, y, z."""
        pose = pose_of_message(place, orientation)
        if pose is None:
            self.release()
            return
        self._heard_at = now
        self._place = pose[:3]
        self._orientation = pose[3:] if len(pose) > 3 else None
        self._velocity = None
        self._spin = STILL

    def steer(self, now: float, velocity: Array, spin: Array = STILL) -> None:
        """In m/s and rad/s. Zero lets go."""
        twist = np.concatenate([velocity, spin])
        if not (np.isfinite(twist).all() and twist.any()):
            self.release()
            return
        is_new = self._velocity is None or not self.is_active(now)
        if is_new:
            self._place = None
        if is_new or not spin.any():
            self._orientation = None
        self._heard_at = now
        self._velocity = velocity.clip(-TOP_SPEED, TOP_SPEED)
        self._spin = _at_most(spin, TOP_TURN_SPEED)

    def grip(self, now: float, value: float) -> None:
        if math.isfinite(value):
            self.gripper = float(value > CLOSES_ABOVE)

    def keep_orientation(self, orientation: Array) -> None:
        """Something else has left the hand in this one."""
        self._kept_orientation = orientation

    def release(self) -> None:
        self._heard_at = -math.inf

    def use_gamepad(self, now: float, axes: Sequence[float], buttons: Sequence[int]) -> set[int]:
        """Returns the buttons that have just gone down."""
        pressed = {button for button, down in enumerate(buttons) if down}
        newly_pressed = pressed - self._pressed
        if HOLD_TO_MOVE in pressed:
            self.steer(now, TOP_SPEED * _sticks(axes, MOVE_STICKS))
            if GRIP in newly_pressed:
                self.gripper = 1 - self.gripper
        elif HOLD_TO_TURN in pressed:
            self.steer(now, STILL, TOP_TURN_SPEED * _sticks(axes, TURN_STICKS) * TURN_SIGNS)
        elif self.is_gamepad_held:
            self.release()  # Only once, so that an idle pad leaves the other devices alone.
        self._pressed = pressed
        return newly_pressed

    def aim(self, now: float, hand: Array) -> Array | None:
        """Where the hand, whose pose is (7,), should go in this period. None holds it.

        The aim is a position (3,) until the hand is first turned, and then a pose (7,).
        """
        is_active = self.is_active(now)
        is_turning = is_active and (self._orientation is not None or bool(self._spin.any()))
        if self._was_turning and not is_turning:
            self._kept_orientation = hand[3:]
        self._was_turning = is_turning
        if not is_active:
            return None
        place = self._next_place(hand[:3])
        orientation = self._next_orientation(hand[3:]) if is_turning else self._kept_orientation
        return place if orientation is None else np.concatenate([place, orientation])

    def _next_place(self, hand: Array) -> Array:
        origin = hand if self._place is None else self._place
        if self._velocity is None:
            return hand + _at_most(origin - hand, LEASH)
        place = origin + self._velocity * self._period
        self._place = place.clip(hand - LEASH, hand + LEASH)
        return self._place

    def _next_orientation(self, hand: Array) -> Array:
        origin = hand if self._orientation is None else self._orientation
        wanted = rotations.multiply(rotations.from_vector(self._spin * self._period), origin)
        turn = _at_most(rotations.turn_between(hand, wanted), TURN_LEASH)
        orientation = rotations.multiply(rotations.from_vector(turn), hand)
        if self._spin.any():
            self._orientation = orientation
        return orientation


def pose_of_message(place: Array, quaternion: Array | None) -> Array | None:
    """A position (3,) or a pose (7,), and None unless it is finite.

    A message whose orientation nobody set holds zeros or the identity, which points up.
    """
    if quaternion is None:
        quaternion = rotations.IDENTITY
    if not (np.isfinite(place).all() and np.isfinite(quaternion).all()):
        return None
    place = place.clip(-FARTHEST, FARTHEST)
    if not quaternion.any() or (quaternion == rotations.IDENTITY).all():
        return place
    scaled = quaternion / np.abs(quaternion).max()
    return np.r_[place, scaled / np.linalg.norm(scaled)]


def _sticks(axes: Sequence[float], numbers: Sequence[int]) -> Array:
    sticks = np.array([axes[number] if number < len(axes) else 0.0 for number in numbers])
    sticks[np.abs(sticks) <= DEAD_ZONE] = 0
    return sticks


def _at_most(vector: Array, length: float) -> Array:
    return vector * (length / max(math.hypot(*vector), length))
