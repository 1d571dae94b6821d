"""Where the arm is, as far as its states can be believed. Times are monotonic seconds.

A controller goes wherever it is sent. A target next to a wrong reading would therefore move the
arm by the whole error, so a reading counts only if the arm can have got there.
"""

import math

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_sim_bridge.safety.reach import Reach

STEADY_SECONDS = 0.2  # of unbroken states, before the arm may be moved by them
MOST_BEYOND_LIMIT = 0.25  # rad. An arm can rest a little past a limit, and is then led back.
NOT_YET_STEADY = "has only just begun or resumed"


class TrustedPose:
    """Follows the states while each is within reach of the last.

    After a jump it keeps the pose from before, however long the new readings last, until they
    jump back. Only while the arm is not seen can it have gone further.
    """

    def __init__(self, robot: RobotProfile) -> None:
        self.angles = robot.start  # (joints,), in rad. Meaningless while there is a problem.
        self._robot = robot
        self._reach = Reach(robot)
        lowest, highest = np.array([joint.limits for joint in robot.joints]).T
        self._lowest = lowest - MOST_BEYOND_LIMIT
        self._highest = highest + MOST_BEYOND_LIMIT

        self._is_known = False
        self._taken_at = -math.inf
        self._previous = self.angles
        self._doubted: Array | None = None  # the latest reading, if it is not believed
        self._beyond_limit: str | None = None
        self._unseen_seconds = math.inf  # since the states were last steady
        self._break = ""
        self._broken_at = math.inf
        self._target: Array | None = None
        self._arrives_by = -math.inf

    def expect(self, now: float, target: Array, seconds: float) -> None:
        """The arm has been sent to `target`, so it is no surprise there or on its way."""
        self._target = target
        self._arrives_by = now + seconds + self._robot.safety.timeout

    def take(self, now: float, elapsed: float, angles: Array) -> bool:
        """Whether a reading is believed. `elapsed` is the seconds since the one before."""
        if now - self._taken_at > self._robot.safety.timeout:
            self._unseen_seconds += elapsed
            self._note_break(now, NOT_YET_STEADY)
        self._taken_at = now

        if self._doubted is None:
            is_believed = self._can_have_reached(now, elapsed, angles)
        else:
            # Readings that merely go on from a wrong one are as wrong, wherever they lead.
            least_jump = self._reach.within(0) / 2
            has_jumped = not self._reach.is_near(self._doubted, angles, least_jump)
            is_believed = has_jumped and self._can_have_reached(now, 0, angles)
        if not is_believed:
            self._doubted = angles
            self._note_break(now, self._reach.describe_jump(self.angles, angles))
            return False

        if self._unseen_seconds and not self._is_within_reach(now, elapsed, angles):
            self._note_break(now, NOT_YET_STEADY)
        self._doubted = None
        self._previous = self.angles
        self.angles = angles
        self._beyond_limit = self._find_beyond_limit(angles)
        if self.problem(now) is None:
            self._is_known = True
            self._unseen_seconds = 0.0
        return True

    def problem(self, now: float) -> str | None:
        """Why `angles` must not be acted on, to follow the topic's name in a sentence."""
        if self._doubted is not None:
            return f"{self._break}. If the arm really is there, start this job again"
        if self._beyond_limit:
            return self._beyond_limit
        if now - self._broken_at < STEADY_SECONDS:
            return self._break
        return None

    def _note_break(self, now: float, cause: str) -> None:
        self._break = cause
        self._broken_at = now

    def _can_have_reached(self, now: float, elapsed: float, angles: Array) -> bool:
        if not self._is_known:
            return True
        # A driver that restarts reports zeros until it has read the arm.
        if not angles.any():
            return self._is_within_reach(now, 0, angles)
        return self._is_within_reach(now, max(elapsed, self._unseen_seconds), angles)

    def _is_within_reach(self, now: float, seconds: float, angles: Array) -> bool:
        allowed = self._reach.within(seconds)
        if self._reach.is_near(self.angles, angles, allowed):
            return True

        # The last reading may itself have been a little wrong.
        origins = [self._previous]
        if self._target is not None and now < self._arrives_by:
            origins.append(nearest_between(angles, self.angles, self._target))
        elif self._target is not None:
            origins.append(self._target)
        return any(self._reach.is_near(origin, angles, allowed) for origin in origins)

    def _find_beyond_limit(self, angles: Array) -> str | None:
        is_beyond = (angles < self._lowest) | (angles > self._highest)
        if not is_beyond.any():
            return None
        index = int(is_beyond.argmax())
        return (
            f"has {self._robot.joint_names[index]} at {angles[index]:.3g} rad, far outside its "
            "limits. Guide the arm back, or correct the profile"
        )


def nearest_between(angles: Array, first: Array, second: Array) -> Array:
    """`angles`, with each joint kept between its angles in two poses."""
    low = np.minimum(first, second)
    high = np.maximum(first, second)
    at_least_low = np.maximum(angles, low)
    return np.minimum(at_least_low, high)
