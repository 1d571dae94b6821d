"""Whether a driver's joint states can be trusted. Times are seconds of a monotonic clock."""

import math

from arm_core.robot.profile import Safety


class StateWatch:
    def __init__(self, safety: Safety, topic: str) -> None:
        self._safety, self._topic = safety, topic
        self.stamp: float | None = None
        self._content: object = None
        self._arrived = self._changed = -math.inf
        self._flaw, self._flawed = "", -math.inf

    def take(self, now: float, stamp: float, content: object) -> None:
        """`content` is all that was measured, to be compared with the last."""
        if self.stamp is not None:
            if stamp == self.stamp:
                return
            if (
                stamp < self.stamp
                or stamp - self.stamp > now - self._arrived + self._safety.timeout
            ):
                self.reject(now, f"has a clock that jumped by {stamp - self.stamp:+.3f} s")
            if content != self._content or not self._safety.states_jitter:
                self._changed = now
        self.stamp, self._content, self._arrived = stamp, content, now

    def reject(self, now: float, flaw: str) -> None:
        self._flaw, self._flawed = flaw, now

    def problem(self, now: float) -> str | None:
        recent = now - self._safety.timeout
        if self._flawed > recent:
            return f"{self._topic} {self._flaw}"
        if self._arrived < recent:
            return f"{self._topic} {'is silent' if self.stamp is None else 'has stopped'}"
        if self._changed < recent:
            return f"{self._topic} is frozen: it repeats its values under new stamps"
        return None
