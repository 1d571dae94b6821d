"""A gripper's action server, for one simulated arm. Times are simulated seconds."""

import math
from typing import cast

import numpy as np

from arm_core.robot.gripper_goals import Goal
from arm_core.robot.profile import Gripper
from arm_core.spaces.layout import GRIPPER
from arm_sim_bridge.sim.drives import ServoDrive

LOOK_SECONDS = 0.05
STALL_SHARE = 0.1  # of the fingers' speed
FRANKA_TOLERANCE = 0.005  # m, of a grasp that a GripperCommand asks for


class GripperDriver:
    """A goal ends when the fingers stand still.

    The Franka Hand takes a GripperCommand that is narrower than the fingers are for a grasp, and
    lets go if a grasp ends outside its tolerance.
    """

    def __init__(self, drive: ServoDrive, gripper: Gripper) -> None:
        self._drive = drive
        self._gripper = gripper
        self._goal: Goal | None = None
        self._grasp: tuple[float, float] | None = None  # its width and tolerance, in m
        self._looked_at = -math.inf
        self._last_gap = math.inf

    def start(self, now: float, goal: Goal) -> None:
        self._goal = goal
        self._grasp = self._grasp_of(goal)
        self._looked_at = now
        self._last_gap = self._gap()
        self._close(goal.closes or self._grasp is not None)

    def ended_goal(self, now: float) -> Goal | None:
        """Call often. It returns each goal once."""
        goal = self._goal
        if goal is None or now - self._looked_at < LOOK_SECONDS:
            return None
        gap = self._gap()
        speed = abs(gap - self._last_gap) / (now - self._looked_at)
        self._looked_at = now
        self._last_gap = gap
        if speed > STALL_SHARE * self._gripper.fingers.speed:
            return None
        if self._grasp:
            width, tolerance = self._grasp
            if abs(gap - width) > tolerance:
                self._close(False)
        self._goal = None
        return goal

    def _grasp_of(self, goal: Goal) -> tuple[float, float] | None:
        numbers = cast("dict[str, float]", goal.fields)
        if goal.action_type == "Grasp":
            return numbers["width"], numbers["epsilon.outer"]
        if goal.action_type == "GripperCommand" and self._gripper.is_franka_hand:
            width = 2 * numbers["command.position"]
            if width < self._gap():
                return width, FRANKA_TOLERANCE
        return None

    def _gap(self) -> float:
        fingers = self._gripper.fingers
        closure = self._drive.measure()[GRIPPER].item()
        return fingers.opening - 2 * float(fingers.travel_at(closure))

    def _close(self, closes: bool) -> None:
        self._drive.grip(np.array([float(closes)]))
