"""The guard's rules. Times are seconds of a monotonic clock, and angles are (joints,) in rad.

Two things always hold. Every target is within one step of the last trusted pose, so an arm whose
guard dies stops there. And a stop only ever cuts short a move that was asked for.
"""

import math
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from arm_core.robot.limits import Limiter, Ramp
from arm_core.robot.profile import RobotProfile, Safety
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.support.arrays import Array
from arm_sim_bridge.safety.contact_watch import ContactWatch
from arm_sim_bridge.safety.state_watch import Reading, StateWatch
from arm_sim_bridge.safety.trusted_pose import TrustedPose, nearest_between

REQUEST_SECONDS = 0.5  # after which a request to arm or to go home has lapsed
GRIPPER_SECONDS = 0.8  # to let go, before the arm leaves for the start pose
AT_START = 0.02  # rad
SETTLE_SECONDS = 0.2  # at the start pose, before an episode may begin
STUCK_SECONDS = 2.0  # without coming nearer to the start pose
LEAST_RETURN = 1e-4  # m toward the workspace in a step, which also counts as coming nearer
STRAYED_STEPS = 2  # times max_step, between the arm and its target
ROUNDING = 1e-9  # rad

# An arm that is asked to move this far, and moves no joint that far in so long, is stalled.
STALL_ERROR = 0.02  # rad
STALL_MOTION = 0.002  # rad
STALL_SECONDS = 0.5


class Mode(StrEnum):
    DISARMED = "disarmed"
    HOMING = "homing"
    READY = "ready"  # at the start pose
    RUNNING = "running"


def heartbeat_seconds(safety: Safety) -> float:
    """How often those on whom the guard relies must show that they are alive."""
    return min(0.05, safety.timeout / 4)


class Guard:
    def __init__(
        self,
        robot: RobotProfile,
        control_hz: float,
        state_topic: str,
        move: Callable[[Array, float], None],
        grip: Callable[[float], None] | None,
        contact: ContactWatch | None = None,
    ) -> None:
        """`move` takes a target and the seconds in which to reach it. `contact` is fed outside."""
        self.mode = Mode.DISARMED
        self.reason = "it has not been armed"
        self._robot = robot
        self._safety = robot.safety
        self._period = 1 / control_hz
        self._move = move
        self._grip = grip
        self._contact = contact
        self._states = StateWatch(robot.safety, state_topic)
        self._pose = TrustedPose(robot)
        self._limiter = Limiter(robot, self._period)
        self._ramp = Ramp(robot.start)  # what the controller makes of the targets
        self._reached = robot.start  # how far the arm has come toward its target

        self._commander = ""
        self._commander_heard_at = -math.inf
        self._page_heard_at: float | None = None  # None if the job has no page
        self._fault = ""
        self._faulted_at = -math.inf
        self._stop_asked_at = -math.inf

        self._opened_at = math.inf  # since when the gripper has been told to be open
        self._next_homing_step_at = 0.0
        self._came_nearer_at = 0.0
        self._moved_at = 0.0
        self._moved_to = robot.start

    # What the guard hears. Each first checks for silence, which the news would otherwise hide.

    def take_state(self, now: float, reading: Reading) -> None:
        self._stop_on_obstacle(now)
        elapsed = self._states.take(now, reading)
        if elapsed is not None and self._pose.take(now, elapsed, reading.angles):
            self._reached = nearest_between(reading.angles, self._reached, self._ramp.target)
        self._stop_on_obstacle(now)

    def reject_state(self, now: float, flaw: str) -> None:
        self._states.reject(now, flaw)
        self._stop_on_obstacle(now)

    def hear_commander(self, now: float, commander: str) -> None:
        if commander != self._commander and self._is_recent(now, self._commander_heard_at):
            self.fault(now, "a second commander is sending")
        self.watch(now)
        self._commander = commander
        self._commander_heard_at = now

    def hear_page(self, now: float) -> None:
        """A person may be relying on a page's Stop button, so from now on it must stay alive."""
        self._stop_on_obstacle(now)
        self._page_heard_at = now

    # What the guard is asked. A request returns why it is refused, if it is.

    def request_arming(self, now: float, age: float) -> str | None:
        """`age` is the seconds since the request was sent."""
        self.watch(now)
        refusal = self._lapsed(now, age)
        if refusal or self.mode != Mode.DISARMED:
            return refusal
        refusal = self.obstacle(now)
        if refusal:
            return refusal

        if self._contact:
            self._contact.allow_present_load()
        angles = self._pose.angles
        self._ramp = Ramp(angles)
        self._reached = angles
        self._moved_at = now
        self._moved_to = angles
        self._opened_at = math.inf  # Anything may have closed it meanwhile.
        self._begin_homing(now)
        return None

    def request_homing(self, now: float, age: float) -> str | None:
        self.watch(now)
        refusal = self._lapsed(now, age)
        if refusal is None and self.mode == Mode.RUNNING:
            self._begin_homing(now)
        return refusal

    def request_stop(self, now: float, age: float) -> str | None:
        """This one never lapses."""
        self._stop_asked_at = now
        self.stop(now, "a stop was asked for")
        return None

    def command(self, now: float, stamp: int, target: Array, gripper: float | None) -> None:
        """`stamp` is that of the state which the command answers, in ns."""
        self._stop_on_obstacle(now)
        if self.mode not in (Mode.READY, Mode.RUNNING):
            return
        assert self._states.latest
        if not (np.isfinite(target).all() and math.isfinite(gripper or 0)):
            self.fault(now, "a command holds NaN or infinity")
        elif abs(self._states.latest.stamp - stamp) / 1e9 > self._safety.timeout:
            self.fault(now, "a command answers an old state")
        else:
            self.mode = Mode.RUNNING
            self._send(now, self._limit(now, target), self._period)
            if gripper is not None:
                self._send_grip(now, gripper)

    def fault(self, now: float, reason: str) -> None:
        """Stop, and refuse arming for a moment. Whoever reports a lasting fault repeats it."""
        self._fault = reason
        self._faulted_at = now
        self.stop(now, reason)

    def stop(self, now: float, reason: str) -> None:
        """Disarm, and cancel the part of the last move that the arm has not yet made.

        The reading itself is never sent, since it may be wrong. If nothing is sent, the
        controller keeps the last target.
        """
        if self.mode == Mode.DISARMED:
            return
        self.mode = Mode.DISARMED
        self.reason = reason
        has_arrived = _distance(self._reached, self._ramp.target) < STALL_MOTION
        if has_arrived or self._state_problem(now):
            return
        distance = _distance(self._reached, self.desired(now))
        seconds = max(self._period, distance / self._safety.homing_speed)
        self._send(now, self._reached, seconds)

    # What the guard does by itself.

    def watch(self, now: float) -> None:
        """Stop if anything is wrong. Call many times a second."""
        self._stop_on_obstacle(now)
        if self.mode != Mode.DISARMED:
            problem = self._tracking_problem(now)
            if problem:
                self.stop(now, problem)

    def advance(self, now: float) -> None:
        """Watch, and take the next step toward the start pose if one is due."""
        self.watch(now)
        if self.mode != Mode.HOMING or now < self._next_homing_step_at:
            return
        start = self._robot.start
        if _distance(start, self._ramp.target) > 0:
            self._take_homing_step(now)
        elif _distance(start, self._pose.angles) < AT_START:
            if now - self._came_nearer_at > SETTLE_SECONDS:
                self._finish_homing(now)
            return
        if now - self._came_nearer_at > STUCK_SECONDS:
            self.stop(now, "the limits, the workspace or the table bar the way to the start pose")

    def obstacle(self, now: float) -> str | None:
        """What would refuse arming now."""
        problem = self._state_problem(now)
        if problem is None and self._contact:
            problem = self._contact.problem(now)
        if problem:
            return problem
        if self._is_recent(now, self._faulted_at):
            return self._fault
        if not self._is_recent(now, self._commander_heard_at):
            return "the commander is silent"
        if self._page_heard_at is not None and not self._is_recent(now, self._page_heard_at):
            return "the page's node is silent, so its Stop button would not work"
        return None

    def desired(self, now: float) -> Array:
        """Where the controller wants the arm at this moment."""
        angles, _ = self._ramp.sample(now)
        return angles

    def _stop_on_obstacle(self, now: float) -> None:
        if self.mode != Mode.DISARMED:
            problem = self.obstacle(now)
            if problem is None and self._contact:
                problem = self._contact.excess()
            if problem:
                self.stop(now, problem)

    def _state_problem(self, now: float) -> str | None:
        problem = self._states.problem(now)
        if problem:
            return problem
        doubt = self._pose.problem(now)
        return f"{self._states.topic} {doubt}" if doubt else None

    def _tracking_problem(self, now: float) -> str | None:
        angles = self._pose.angles
        error = _distance(self.desired(now), angles)
        if error > STRAYED_STEPS * self._safety.max_step:
            return (
                f"the arm is {error:.2f} rad from its target, so something else moves it "
                "or its states are wrong"
            )
        if error < STALL_ERROR or _distance(angles, self._moved_to) > STALL_MOTION:
            self._moved_at = now
            self._moved_to = angles
        if now - self._moved_at > STALL_SECONDS:
            return "the arm does not follow: it is blocked, or its controller has stopped"
        return None

    def _lapsed(self, now: float, age: float) -> str | None:
        if age > REQUEST_SECONDS:
            return (
                f"the request is {age:.1f} s old and has lapsed. Send it again, and from "
                "another host check that the clocks agree"
            )
        if now - age < self._stop_asked_at:
            return "a stop was asked for after this request"
        return None

    def _begin_homing(self, now: float) -> None:
        self.mode = Mode.HOMING
        self.reason = ""
        leaves_at = now
        if self._grip:
            self._send_grip(now, 0)
            leaves_at = max(now, self._opened_at + GRIPPER_SECONDS)
        self._next_homing_step_at = leaves_at
        self._came_nearer_at = leaves_at

    def _finish_homing(self, now: float) -> None:
        """Here the arm is at rest and holds nothing, so any force is the sensor's own."""
        problem = self._contact.tare() if self._contact else None
        if problem:
            self.stop(now, problem)
        else:
            self.mode = Mode.READY

    def _take_homing_step(self, now: float) -> None:
        start = self._robot.start
        before = self._ramp.target
        step = self._safety.homing_speed * self._period
        limited = self._limit(now, _toward(before, start, step))
        # The limiter leads a hand back into the workspace at full speed, so this slows it again.
        self._send(now, _toward(before, limited, step), self._period)
        self._next_homing_step_at = now + self._period

        after = self._ramp.target
        distance = _distance(start, before)
        came_nearer = distance - _distance(start, after) > 0.1 * min(step, distance)
        came_back = self._limiter.outside(before) - self._limiter.outside(after) > LEAST_RETURN
        if came_nearer or came_back:
            self._came_nearer_at = now

    def _send_grip(self, now: float, value: float) -> None:
        if self._grip:
            self._grip(value)
            is_open = 0 <= value <= CLOSES_ABOVE
            self._opened_at = min(self._opened_at, now) if is_open else math.inf

    def _limit(self, now: float, target: Array) -> Array:
        return self._limiter.limit(target, self._pose.angles, self.desired(now))

    def _send(self, now: float, target: Array, seconds: float) -> None:
        """The only way to the controller."""
        # The other limits can outweigh that on the step, when the arm is far from its target.
        if _distance(target, self._pose.angles) > self._safety.max_step + ROUNDING:
            return
        self._move(target, seconds)
        self._ramp.aim(target, now, seconds)
        self._pose.expect(now, target, seconds)

    def _is_recent(self, now: float, moment: float) -> bool:
        return now - moment <= self._safety.timeout


def _distance(first: Array, second: Array) -> float:
    """Of the joint that differs most."""
    return float(np.abs(first - second).max())


def _toward(origin: Array, goal: Array, step: float) -> Array:
    """On the straight line to `goal`, with no joint more than `step` from `origin`."""
    distance = _distance(origin, goal)
    if distance <= step + ROUNDING:
        return goal
    return origin + (goal - origin) * step / distance
