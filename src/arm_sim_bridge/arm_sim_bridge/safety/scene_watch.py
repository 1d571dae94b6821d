"""Whether the poses and the fingers can be believed. Times are seconds of a monotonic clock."""

import math

import numpy as np

from arm_core.robot import rotations
from arm_core.spaces.fields.pose import ROUND
from arm_core.support.arrays import Array

MOST_DISTANCE = 10.0  # m from the arm's base
MOST_CLOCK_OFFSET = 1.0  # s between a pose's stamps and those of the joint states

# Between two messages a pose may move this far, and at this speed for at most so long.
JUMP_NOISE = 0.1  # m
JUMP_SPEED = 3.0  # m/s
JUMP_SECONDS = 0.2
# And it may turn so far and so fast. A bottle that topples ends at about this speed.
TURN_NOISE = 0.5  # rad
TURN_SPEED = 12.0  # rad/s


class TopicWatch:
    """The latest values of a topic that comes at a camera's rate, and what is wrong with it."""

    def __init__(self, topic: str, timeout: float) -> None:
        self.topic = topic
        self.values: Array | None = None
        self.stamp = 0  # ns. Zero is no stamp at all.
        self.arrived_at = -math.inf
        self._timeout = timeout
        self._flaw: str | None = None

    def take(self, now: float, stamp: int, values: Array) -> None:
        self._flaw = None
        # A tracker that has lost its object may repeat its last message.
        if stamp == 0 or stamp != self.stamp:
            self.values = values
            self.stamp = stamp
            self.arrived_at = now

    def reject(self, flaw: str) -> None:
        """`flaw` follows the topic's name in a sentence. It lasts until a sound message comes."""
        self._flaw = flaw

    def is_overdue(self, now: float) -> bool:
        return now - self.arrived_at > self._timeout

    def problem(self, now: float) -> str | None:
        if self._flaw:
            return f"{self.topic} {self._flaw}"
        if self.values is None:
            return f"{self.topic} is silent"
        if self.is_overdue(now):
            return f"{self.topic} is stale"
        return None

    def clock_problem(self, joint_stamp: int, joints_arrived_at: float) -> str | None:
        """Compare its stamp with that of the latest joint state, in ns."""
        if self.stamp == 0:
            return None
        offset = (self.stamp - joint_stamp) / 1e9 - (self.arrived_at - joints_arrived_at)
        if abs(offset) <= MOST_CLOCK_OFFSET:
            return None
        side = "ahead of" if offset > 0 else "behind"
        return (
            f"{self.topic} is stamped {abs(offset):,.0f} s {side} the joint states, so their "
            "clocks disagree or one comes late"
        )


class TrackerWatch(TopicWatch):
    """Also refuses a pose that no object by a real arm can have.

    Values are x, y, z in m, which a unit quaternion may follow. `symmetry` is the field's.
    """

    def __init__(self, topic: str, timeout: float, symmetry: int = 1) -> None:
        super().__init__(topic, timeout)
        self._symmetry = symmetry
        self._is_in_episode = False
        self._jump: str | None = None

    def set_in_episode(self, is_in_episode: bool) -> None:
        """Between episodes the scene is reset, so a pose may jump."""
        self._is_in_episode = is_in_episode
        self._jump = None

    def take(self, now: float, stamp: int, values: Array) -> None:
        distance = math.hypot(*values[:3])
        if distance > MOST_DISTANCE:
            self.reject(f"is {distance:.4g} m from the base. Publish metres, not millimetres")
            return
        if self._is_in_episode and self._jump is None:
            self._jump = self._find_jump(now, stamp, values)
        super().take(now, stamp, values)

    def problem(self, now: float) -> str | None:
        return super().problem(now) or self._jump

    def _find_jump(self, now: float, stamp: int, values: Array) -> str | None:
        if self.values is None:
            return None
        elapsed = max(now - self.arrived_at, (stamp - self.stamp) / 1e9)
        moved = float(np.linalg.norm(values[:3] - self.values[:3]))
        elapsed = min(elapsed, JUMP_SECONDS)
        if moved > JUMP_NOISE + JUMP_SPEED * elapsed:
            return f"{self.topic} jumped by {moved:.2f} m within an episode"
        if len(values) > 3:
            turned = visible_turn(self.values[3:], values[3:], self._symmetry)
            if turned > TURN_NOISE + TURN_SPEED * elapsed:
                return f"{self.topic} flipped by {math.degrees(turned):.0f}° within an episode"
        return None


def visible_turn(start: Array, end: Array, symmetry: int) -> float:
    """The least angle, in rad, by which a body of this symmetry can have turned."""
    w, _, _, z = rotations.multiply(rotations.inverse(start), end)
    twist = 2 * math.atan2(z, w)  # about the body's own z axis
    twist = 0 if symmetry == ROUND else math.remainder(twist, 2 * math.pi / symmetry)
    return 2 * math.acos(min(math.hypot(w, z) * math.cos(twist / 2), 1))
