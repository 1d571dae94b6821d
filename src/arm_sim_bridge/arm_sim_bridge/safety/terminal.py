"""The person at the terminal, who arms the guard, stops it and answers questions."""

import os
import select
import sys
import termios
import time
from contextlib import suppress

from arm_core.support.errors import printable


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Terminal:
    """The controlling terminal, which a node has under `ros2 launch` too. A pipe arms nothing."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        with suppress(OSError):
            self._descriptor = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
        self._empty_at = time.monotonic()
        self.forget_typed()

    @property
    def is_present(self) -> bool:
        """False in the background, where a job that read the terminal would be suspended."""
        try:
            return self._descriptor is not None and os.tcgetpgrp(self._descriptor) == os.getpgrp()
        except OSError:
            return False

    @property
    def line_age(self) -> float:
        """The most seconds that can have passed since the line that was just read was typed."""
        return time.monotonic() - self._empty_at

    def forget_typed(self) -> None:
        if self._descriptor is not None and self.is_present:
            termios.tcflush(self._descriptor, termios.TCIFLUSH)

    def read_line(self) -> str | None:
        """The next whole line in lower case, if one has been typed."""
        if self._descriptor is None:
            return None
        now = time.monotonic()
        readable, _, _ = select.select([self._descriptor], [], [], 0)
        if not readable:
            self._empty_at = now
            return None
        with suppress(OSError):
            if self.is_present:
                return os.read(self._descriptor, 1024).decode(errors="replace").strip().lower()
        return None
