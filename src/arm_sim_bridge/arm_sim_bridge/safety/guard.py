"""The guard's rules, with no ROS. Times are seconds of a monotonic clock.

It only ever sends a target that is one step away, so an arm whose guard dies stops there.
"""

import math
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from arm_core.robot.limits import Limiter, Ramp
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_sim_bridge.safety.state_watch import StateWatch

GRIPPER_SECONDS = 0.8  # to let go, before the arm leaves for the start pose
AT_START, SETTLE_SECONDS, STUCK_SECONDS = 0.02, 0.2, 2.0  # rad, s, s
# An arm that is asked to move this far, and moves no joint that far in so long, is stalled.
STALL_ERROR, STALL_MOTION, STALL_SECONDS = 0.02, 0.002, 0.5
STRAYED_STEPS = 2  # times max_step


class Mode(StrEnum):
    DISARMED = "disarmed"
    HOMING = "homing"
    READY = "ready"  # at the start pose
    RUNNING = "running"


class Guard:
    def __init__(
        self,
        robot: RobotProfile,
        rate: float,
        states: StateWatch,
        move: Callable[[Array, float], None],
        grip: Callable[[float], None] | None,
    ) -> None:
        """`move` takes a target and the seconds in which to reach it."""
        self._robot, self._period, self._states = robot, 1 / rate, states
        self._move, self._grip, self._timeout = move, grip, robot.safety.timeout
        self._limiter, self._ramp = Limiter(robot, self._period), Ramp(robot.start)
        self.mode, self.reason = Mode.DISARMED, "it has not been armed"
        self.angles = robot.start  # as last measured
        self._commander, self._heard = "", -math.inf
        self._fault, self._faulted = "", -math.inf
        self._next_homing = self._progressed = self._moved = 0.0
        self._moved_to = self.angles

    def arm(self, now: float) -> str | None:
        """Returns why it cannot be armed, if so."""
        if self.mode != Mode.DISARMED:
            return None
        if problem := self.obstacle(now):
            return problem
        self._ramp, self._moved, self._moved_to = Ramp(self.angles), now, self.angles
        self._begin_homing(now)
        return None

    def home(self, now: float) -> None:
        if self.mode == Mode.RUNNING:
            self._begin_homing(now)

    def stop(self, now: float, reason: str) -> None:
        if self.mode == Mode.DISARMED:
            return
        self.mode, self.reason = Mode.DISARMED, reason
        # Without good states, the last target is the only pose known to be near.
        if self._states.problem(now) is None:
            distance = np.abs(self.angles - self._ramp.sample(now)[0]).max()
            self._move(self.angles, max(self._period, distance / self._robot.safety.homing_speed))

    def fault(self, now: float, reason: str) -> None:
        """Stop, and refuse arming for a moment. Whoever reports a lasting fault repeats it."""
        self._fault, self._faulted = reason, now
        self.stop(now, reason)

    def hear(self, now: float, commander: str) -> None:
        if commander != self._commander and now - self._heard < self._timeout:
            self.fault(now, "a second commander is sending")
        self.watch(now)  # one that has been silent for too long does not simply go on
        self._commander, self._heard = commander, now

    def command(self, now: float, stamp: float, target: Array, gripper: float | None) -> None:
        """`stamp` is that of the state which the command answers."""
        if self.mode not in (Mode.READY, Mode.RUNNING):
            return
        assert self._states.stamp is not None
        if not (np.isfinite(target).all() and math.isfinite(gripper or 0)):
            self.fault(now, "a command holds NaN or infinity")
        elif abs(self._states.stamp - stamp) > self._timeout:
            self.fault(now, "a command answers an old state")
        else:
            self.mode = Mode.RUNNING
            self._send(now, target)
            if self._grip and gripper is not None:
                self._grip(gripper)

    def watch(self, now: float) -> None:
        """Call before taking anything new, and many times a second."""
        if self.mode != Mode.DISARMED and (problem := self.obstacle(now) or self._disobeys(now)):
            self.stop(now, problem)

    def advance(self, now: float) -> None:
        if self.mode != Mode.HOMING or now < self._next_homing:
            return
        start, before = self._robot.start, self._ramp.target
        if distance := np.abs(start - before).max():
            step = self._robot.safety.homing_speed * self._period
            self._send(
                now, start if distance <= step else before + (start - before) * step / distance
            )
            self._next_homing = now + self._period
            if np.abs(start - self._ramp.target).max() < distance - 0.1 * min(step, distance):
                self._progressed = now
        elif np.abs(start - self.angles).max() < AT_START:
            if now - self._progressed > SETTLE_SECONDS:
                self.mode = Mode.READY
            return
        if now - self._progressed > STUCK_SECONDS:
            self.stop(now, "the start pose cannot be reached within the limits and the workspace")

    def _begin_homing(self, now: float) -> None:
        self.mode, self.reason = Mode.HOMING, ""
        self._next_homing = self._progressed = now + GRIPPER_SECONDS * bool(self._grip)
        if self._grip:
            self._grip(0)

    def _send(self, now: float, target: Array) -> None:
        target = self._limiter.limit(target, self.angles, self._ramp.sample(now)[0])
        self._move(target, self._period)
        self._ramp.aim(target, now, self._period)

    def obstacle(self, now: float) -> str | None:
        """What would refuse arming now."""
        if problem := self._states.problem(now):
            return problem
        if now - self._faulted < self._timeout:
            return self._fault
        return "the commander is silent" if now - self._heard > self._timeout else None

    def _disobeys(self, now: float) -> str | None:
        error = np.abs(self._ramp.sample(now)[0] - self.angles).max()
        if error > STRAYED_STEPS * self._robot.safety.max_step:
            return f"the arm is {error:.2f} rad from its target, so something else moves it"
        if error < STALL_ERROR or np.abs(self.angles - self._moved_to).max() > STALL_MOTION:
            self._moved, self._moved_to = now, self.angles
        if now - self._moved > STALL_SECONDS:
            return "the arm does not follow: it is blocked, or its controller has stopped"
        return None
