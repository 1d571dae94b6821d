"""Turn Ctrl-C into a flag, so that work stops between steps and cleans up."""

import signal

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


class StopRequest:
    requested = False

    @classmethod
    def on_signals(cls) -> "StopRequest":
        request = cls()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(request, "requested", True))
        return request

    def check(self) -> None:
        if self.requested:
            raise KeyboardInterrupt
