"""Turn Ctrl-C into a flag, so that work stops between steps and cleans up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the job has saved its work. `result` is what it had reached, if anything."""

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result


class StopRequest:
    def __init__(self) -> None:
        self.received: int | None = None  # the first signal

    @classmethod
    def on_signals(cls) -> "StopRequest":
        """For a process of our own, which keeps these handlers until it ends."""
        request = cls()
        for number in SIGNALS:
            signal.signal(number, request._receive)
        return request

    @property
    def requested(self) -> bool:
        return self.received is not None

    def check(self) -> None:
        if self.requested:
            raise KeyboardInterrupt

    def _receive(self, number: int, _: object) -> None:
        self.received = self.received or number


@contextmanager
def catching_signals() -> Iterator[StopRequest]:
    """Signals set the request's flag within the block, and do what they did before after it."""
    if threading.current_thread() is not threading.main_thread():
        yield StopRequest()  # Python gives signals only to the main thread.
        return
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    try:
        yield StopRequest.on_signals()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
