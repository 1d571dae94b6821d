"""Turn a stream of gripper values into a driver's action goals. Times are in seconds."""

import math
from collections.abc import Callable

from arm_core.robot.gripper_goals import Goal, goal_for
from arm_core.robot.profile import Gripper
from arm_core.spaces.arm_interface import CLOSES_ABOVE

STALE_SECONDS = 0.25
SPARE_SECONDS = 1.5  # on top of a whole stroke, after which a goal's result counts as lost


class GripperRelay:
    """Sends one goal at a time and only on a change, since a gripper takes a second for each."""

    def __init__(self, gripper: Gripper, send_goal: Callable[[Goal], None]) -> None:
        self._gripper = gripper
        self._send_goal = send_goal
        self._goal_seconds = gripper.fingers.opening / gripper.fingers.speed + SPARE_SECONDS
        self._goal: Goal | None = None  # the last that was sent
        self._is_accepted = False
        self._busy_until = -math.inf
        self._wants_closed = False
        self._wanted_at = -math.inf

    def want(self, now: float, value: float) -> None:
        """`value` is from 0 (open) to 1 (closed). Anything else is ignored."""
        if 0 <= value <= 1:
            self._wants_closed = value > CLOSES_ABOVE
            self._wanted_at = now
            self._send_if_new(now)

    def accept(self, goal: Goal) -> None:
        """The driver has taken the goal. One that it never answers is sent again."""
        if goal is self._goal:
            self._is_accepted = True

    def finish(self, now: float, goal: Goal, is_done: bool) -> None:
        """The goal has ended. Unless it `is_done`, the next value tries again."""
        if goal is not self._goal:
            return
        self._busy_until = -math.inf
        self._is_accepted = is_done
        # What was wanted before the guard stopped is not carried out.
        if is_done and now - self._wanted_at < STALE_SECONDS:
            self._send_if_new(now)

    def _send_if_new(self, now: float) -> None:
        is_sent = self._is_accepted and self._goal and self._goal.closes == self._wants_closed
        if now < self._busy_until or is_sent:
            return
        self._goal = goal_for(self._gripper, self._wants_closed)
        self._is_accepted = False
        self._busy_until = now + self._goal_seconds
        self._send_goal(self._goal)
