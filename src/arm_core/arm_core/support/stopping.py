"""Turn Ctrl-C into a flag, so that work stops between steps and cleans up."""

import signal
from typing import Any

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class StopRequest:
    received: int | None = None  # the first signal
    _before: dict[signal.Signals, Any]

    @property
    def requested(self) -> bool:
        return self.received is not None

    @classmethod
    def on_signals(cls) -> "StopRequest":
        request = cls()
        request._before = {number: signal.signal(number, request._receive) for number in SIGNALS}
        return request

    def release(self) -> None:
        """Let signals do again what they did before."""
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def check(self) -> None:
        if self.requested:
            raise KeyboardInterrupt

    def _receive(self, number: int, _: object) -> None:
        self.received = self.received or number
