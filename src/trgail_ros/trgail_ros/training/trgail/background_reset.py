"""Reset an arm on another thread, so that the learner can use the time in which it returns."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

from arm_core.rollouts import Environment
from arm_core.support.arrays import Array


class BackgroundReset:
    """The environment belongs to that thread until `finish` or `cancel` has returned."""

    def __init__(self, env: Environment, seed: int) -> None:
        self._may_begin = threading.Event()
        self._is_cancelled = threading.Event()
        self._thread = ThreadPoolExecutor(1)
        self._observations = self._thread.submit(env.reset, seed, self._is_ready)

    def finish(self) -> Array:
        """Let the episode begin, and return its first observations."""
        self._may_begin.set()
        self._thread.shutdown()
        return self._observations.result()

    def cancel(self) -> None:
        self._is_cancelled.set()
        self._thread.shutdown()

    def _is_ready(self) -> bool:
        if self._is_cancelled.is_set():
            raise CancelledError
        return self._may_begin.is_set()
