"""What the operator wants of the hand, from whichever device. It lapses unless it is repeated."""

import math
from collections.abc import Sequence

import numpy as np

from arm_core.support.arrays import Array

LAPSE_SECONDS = 0.25
TOP_SPEED = 0.4  # m/s, at a stick's end
LEASH = 0.08  # m that a steered place may be ahead of the hand
DEAD_ZONE = 0.1
# As joy_node numbers an Xbox pad.
STICKS = (1, 0, 4)  # the axes for x, y and z
HOLD_TO_MOVE, GRIP, DISCARD, KEEP = 4, 0, 1, 3  # LB, A, B, Y


class HandInput:
    def __init__(self, period: float) -> None:
        self._period, self._heard, self.gripper = period, -math.inf, 0.0
        self._place: Array | None = None
        self._velocity: Array | None = None
        self._pressed = set[int]()
        self._stick_held = False

    def is_active(self, now: float) -> bool:
        return now - self._heard < LAPSE_SECONDS

    def go_to(self, now: float, place: Array) -> None:
        if np.isfinite(place).all():
            self._heard, self._place, self._velocity = now, place, None
        else:
            self.release()

    def steer(self, now: float, velocity: Array) -> None:
        """In m/s. Zero lets go."""
        if np.isfinite(velocity).all() and velocity.any():
            if self._velocity is None or not self.is_active(now):
                self._place = None
            self._heard, self._velocity = now, velocity.clip(-TOP_SPEED, TOP_SPEED)
        else:
            self.release()

    def release(self) -> None:
        self._heard = -math.inf

    def use_gamepad(self, now: float, axes: Sequence[float], buttons: Sequence[int]) -> set[int]:
        """Returns the buttons that have just gone down."""
        pressed = {button for button, down in enumerate(buttons) if down}
        new, self._pressed = pressed - self._pressed, pressed
        sticks = np.array([axes[axis] if axis < len(axes) else 0 for axis in STICKS])
        held = HOLD_TO_MOVE in pressed
        if held or self._stick_held:  # a pad that lies idle leaves the other devices alone
            self.steer(now, held * TOP_SPEED * sticks * (np.abs(sticks) > DEAD_ZONE))
        self._stick_held = held
        if held and GRIP in new:
            self.gripper = 1 - self.gripper
        return new

    def aim(self, now: float, hand: Array) -> Array | None:
        """Where the hand should go in this period, or None to hold it."""
        if not self.is_active(now):
            return None
        if self._velocity is not None:
            place = (hand if self._place is None else self._place) + self._velocity * self._period
            self._place = place.clip(hand - LEASH, hand + LEASH)
        return self._place
