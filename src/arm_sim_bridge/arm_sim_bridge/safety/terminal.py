"""The person at the terminal, who arms the guard, stops it and answers questions."""

import os
import select
import sys
import termios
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
        self.forget_typed()

    @property
    def present(self) -> bool:
        """A job in the background that read the terminal would be suspended."""
        try:
            return self._descriptor is not None and os.tcgetpgrp(self._descriptor) == os.getpgrp()
        except OSError:
            return False

    def forget_typed(self) -> None:
        if self._descriptor is not None and self.present:
            termios.tcflush(self._descriptor, termios.TCIFLUSH)

    def line(self) -> str | None:
        """The next whole line, if one has been typed."""
        if self._descriptor is None or not select.select([self._descriptor], [], [], 0)[0]:
            return None
        with suppress(OSError):
            if self.present:
                return os.read(self._descriptor, 1024).decode(errors="replace").strip().lower()
        return None
