"""Which browser pages are still there, and what must stop when one is not.

Times are seconds of this machine's monotonic clock.
"""

import math
from dataclasses import dataclass

from arm_sim_bridge.safety.guard import REQUEST_SECONDS
from trgail_ros.page.input_clock import ROUND_TRIP_SECONDS

# After so long, a request to arm has either lapsed or shows in the guard's state.
ARMING_SECONDS = REQUEST_SECONDS + 0.5


@dataclass(eq=False)
class Visitor:
    """One connection of one page. A page that reconnects is another visitor."""

    seen: float = -math.inf  # the time of the last frame that it has answered
    is_hidden: bool = False  # behind another tab
    is_connected: bool = True

    def is_present(self, now: float) -> bool:
        return self.is_connected and now - self.seen < ROUND_TRIP_SECONDS


class ArmingWatch:
    """Whoever arms from a page relies on that page's Stop. No other page stands in for it."""

    def __init__(self) -> None:
        self._asked_at: dict[Visitor, float] = {}
        self._has_lost_page = False

    def hear_request(self, now: float, visitor: Visitor) -> None:
        self._asked_at[visitor] = now

    def hear_disarmed(self, now: float) -> None:
        if all(now - asked_at > ARMING_SECONDS for asked_at in self._asked_at.values()):
            self._asked_at.clear()
            self._has_lost_page = False

    def must_stop(self, now: float) -> bool:
        """It stays true until the guard is known to be disarmed, even if the page comes back."""
        if not all(visitor.is_present(now) for visitor in self._asked_at):
            self._has_lost_page = True
        return self._has_lost_page
