"""Whether a driver's joint states keep coming. Times are seconds of a monotonic clock."""

import math
from dataclasses import dataclass

from arm_core.robot.profile import Safety
from arm_core.support.arrays import Array


@dataclass(frozen=True, slots=True)
class Reading:
    """One joint state."""

    stamp: int  # ns, on the driver's clock
    angles: Array  # (joints,), in rad
    content: bytes  # all that was measured, by which a repeat is known


class StateWatch:
    """Notices states that stop, freeze or are malformed, and a clock that jumps."""

    def __init__(self, safety: Safety, topic: str) -> None:
        self.topic = topic
        self.latest: Reading | None = None
        self.arrived_at = -math.inf
        self._safety = safety
        self._changed_at = -math.inf
        self._unchanged_seconds = math.inf
        self._flaw = ""
        self._flawed_at = -math.inf

    def take(self, now: float, reading: Reading) -> float | None:
        """Returns the seconds since the last new measurement, or None if this one is a repeat."""
        previous = self.latest
        if previous is not None and reading.stamp == previous.stamp:
            return None
        waited = now - self.arrived_at
        self.latest = reading
        self.arrived_at = now
        if previous is None:
            return None

        passed = (reading.stamp - previous.stamp) / 1e9
        if not 0 < passed <= waited + self._safety.timeout:
            self.reject(now, f"has a clock that jumped by {passed:+.3f} s")
            passed = waited
        elif waited > self._safety.timeout:
            passed = max(passed, waited)  # A driver's clock may have stood still with it.
        self._unchanged_seconds += passed
        if self._safety.states_jitter and reading.content == previous.content:
            return None

        elapsed = self._unchanged_seconds
        self._unchanged_seconds = 0.0
        self._changed_at = now
        return elapsed

    def reject(self, now: float, flaw: str) -> None:
        """`flaw` follows the topic's name in a sentence. It is a problem for one time-out."""
        self._flaw = flaw
        self._flawed_at = now

    def problem(self, now: float) -> str | None:
        recent = now - self._safety.timeout
        if self._flawed_at > recent:
            return f"{self.topic} {self._flaw}"
        if self.latest is None:
            return f"{self.topic} is silent"
        if self.arrived_at < recent:
            return f"{self.topic} has stopped"
        if self._changed_at < recent:
            return (
                f"{self.topic} is frozen: it repeats its values under new stamps. "
                "Mock hardware does so, and needs a mock profile"
            )
        return None
