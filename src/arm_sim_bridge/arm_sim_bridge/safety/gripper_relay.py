"""Turn a stream of gripper values into a driver's action goals."""

from collections.abc import Callable

from arm_core.robot.profile import Gripper
from arm_core.spaces.arm_interface import CLOSES_ABOVE

STALE_SECONDS = 0.25


class GripperRelay:
    """Sends one goal at a time and only on a change, since a gripper takes a second for each."""

    def __init__(self, gripper: Gripper, send_goal: Callable[[float], None]) -> None:
        """`send_goal` takes a position of the gripper's joint."""
        self._gripper = gripper
        self._send_goal = send_goal
        self._sent: float | None = None
        self._wanted = gripper.open
        self._wanted_at = 0.0
        self._is_busy = False

    def want(self, now: float, value: float) -> None:
        """`value` is from 0 (open) to 1 (closed). Anything else is ignored."""
        if 0 <= value <= 1:
            self._wanted = self._gripper.closed if value > CLOSES_ABOVE else self._gripper.open
            self._wanted_at = now
            self._send_if_new()

    def finish(self, now: float, accepted: bool) -> None:
        """The goal has ended. What was wanted before the guard stopped is not carried out."""
        self._is_busy = False
        if not accepted:
            self._sent = None  # The next value tries again.
        elif now - self._wanted_at < STALE_SECONDS:
            self._send_if_new()

    def _send_if_new(self) -> None:
        if not self._is_busy and self._wanted != self._sent:
            self._is_busy = True
            self._sent = self._wanted
            self._send_goal(self._wanted)
