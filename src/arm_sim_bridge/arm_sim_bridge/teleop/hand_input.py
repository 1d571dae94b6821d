"""What the operator wants of the hand, from whichever device. It lapses unless it is repeated."""

import math
from collections.abc import Sequence

import numpy as np

from arm_core.support.arrays import Array

LAPSE_SECONDS = 0.25
TOP_SPEED = 0.4  # m/s, at a stick's end
LEASH = 0.08  # m that a steered place may be ahead of the hand
DEAD_ZONE = 0.1  # of a stick's travel

# As joy_node numbers an Xbox pad.
STICKS = (1, 0, 4)  # the axes for x, y and z
HOLD_TO_MOVE = 4  # LB
GRIP = 0  # A
DISCARD = 1  # B
KEEP = 3  # Y


class HandInput:
    """Times are seconds of a monotonic clock. Places are (3,), in m in the base frame."""

    def __init__(self, period: float) -> None:
        self.gripper = 0.0  # 0 is open and 1 is closed
        self._period = period
        self._heard_at = -math.inf
        self._place: Array | None = None
        self._velocity: Array | None = None
        self._pressed: set[int] = set()

    def is_active(self, now: float) -> bool:
        return now - self._heard_at < LAPSE_SECONDS

    def go_to(self, now: float, place: Array) -> None:
        if np.isfinite(place).all():
            self._heard_at = now
            self._place = place
            self._velocity = None
        else:
            self.release()

    def steer(self, now: float, velocity: Array) -> None:
        """In m/s. Zero lets go."""
        if np.isfinite(velocity).all() and velocity.any():
            if self._velocity is None or not self.is_active(now):
                self._place = None
            self._heard_at = now
            self._velocity = velocity.clip(-TOP_SPEED, TOP_SPEED)
        else:
            self.release()

    def release(self) -> None:
        self._heard_at = -math.inf

    def use_gamepad(self, now: float, axes: Sequence[float], buttons: Sequence[int]) -> set[int]:
        """Returns the buttons that have just gone down."""
        pressed = {button for button, down in enumerate(buttons) if down}
        newly_pressed = pressed - self._pressed
        if HOLD_TO_MOVE in pressed:
            sticks = np.array([axes[axis] if axis < len(axes) else 0.0 for axis in STICKS])
            sticks[np.abs(sticks) <= DEAD_ZONE] = 0
            self.steer(now, TOP_SPEED * sticks)
            if GRIP in newly_pressed:
                self.gripper = 1 - self.gripper
        elif HOLD_TO_MOVE in self._pressed:
            self.release()  # Only once, so that an idle pad leaves the other devices alone.
        self._pressed = pressed
        return newly_pressed

    def aim(self, now: float, hand: Array) -> Array | None:
        """Where the hand should go in this period, or None to hold it."""
        if not self.is_active(now):
            return None
        if self._velocity is not None:
            origin = hand if self._place is None else self._place
            place = origin + self._velocity * self._period
            self._place = place.clip(hand - LEASH, hand + LEASH)
        return self._place
