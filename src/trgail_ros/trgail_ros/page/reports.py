"""What the other nodes last said. Times are seconds of a monotonic clock."""

import math
from typing import Any

# For how long a report is live. The learner's and the task's hold until the next.
LIFETIMES = {"guard": 0.5, "teleop": 1.0, "recorder": 2.0, "episodes": 1.0, "policy": 2.0}


class Reports:
    def __init__(self) -> None:
        self.latest: dict[str, Any] = {}
        self._heard_at: dict[str, float] = {}

    def hear(self, now: float, name: str, report: Any) -> None:
        self.latest[name] = report
        self._heard_at[name] = now

    def stale(self, now: float) -> list[str]:
        """The names of those that were heard, and have fallen silent."""
        return [
            name
            for name, heard_at in self._heard_at.items()
            if now - heard_at > LIFETIMES.get(name, math.inf)
        ]
