"""Turn Ctrl-C into a flag, so that work stops between steps and cleans up."""

import signal

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


class StopRequest:
    received: int | None = None  # the first signal

    @property
    def requested(self) -> bool:
        return self.received is not None

    @classmethod
    def on_signals(cls) -> "StopRequest":
        request = cls()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, request._receive)
        return request

    def check(self) -> None:
        if self.requested:
            raise KeyboardInterrupt

    def _receive(self, number: int, _: object) -> None:
        self.received = self.received or number
