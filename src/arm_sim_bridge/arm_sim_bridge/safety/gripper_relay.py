"""Turn a stream of gripper values into a driver's action goals, with no ROS."""

from collections.abc import Callable

from arm_core.robot.profile import Gripper
from arm_core.spaces.arm_interface import CLOSES_ABOVE

STALE_SECONDS = 0.25


class GripperRelay:
    """One goal at a time and only on a change, since a gripper takes about a second for each."""

    def __init__(self, gripper: Gripper, send_goal: Callable[[float], None]) -> None:
        self._gripper, self._send_goal = gripper, send_goal
        self._sent: float | None = None
        self._wanted, self._wanted_at, self._busy = gripper.open, 0.0, False

    def want(self, now: float, value: float) -> None:
        if 0 <= value <= 1:
            self._wanted = self._gripper.closed if value > CLOSES_ABOVE else self._gripper.open
            self._wanted_at = now
            self._send_if_new()

    def finish(self, now: float, accepted: bool) -> None:
        """The goal has ended. What was wanted before the guard stopped is not carried out."""
        self._busy = False
        if not accepted:
            self._sent = None  # the next value tries again
        elif now - self._wanted_at < STALE_SECONDS:
            self._send_if_new()

    def _send_if_new(self) -> None:
        if not self._busy and self._wanted != self._sent:
            self._busy, self._sent = True, self._wanted
            self._send_goal(self._wanted)
