"""When a page's message was sent. Times are seconds of this machine's monotonic clock.

A message can wait unseen in a socket, while this process is frozen or the network is down.
"""

import math

STALL_SECONDS = 0.5  # between two looks at the socket
DRAIN_SECONDS = 0.3  # after a stall, until all that waited has been read
ROUND_TRIP_SECONDS = 1.0  # the most that a frame and the answer to it may take


class InputClock:
    """For one connection."""

    def __init__(self, now: float) -> None:
        self._now = now
        self._stalled_at = now
        self._drained_at = -math.inf

    def tick(self, now: float) -> None:
        """Call after each look at the socket."""
        if now - self._now > STALL_SECONDS:
            self._stalled_at = self._now
            self._drained_at = now + DRAIN_SECONDS
        self._now = now

    def sent_at(self, seen: object) -> float:
        """Of the message just read. `seen` is the time of the frame that the page then showed."""
        sent_at = self._stalled_at if self._now < self._drained_at else self._now
        if isinstance(seen, float):
            return min(sent_at, seen + ROUND_TRIP_SECONDS)
        return sent_at
