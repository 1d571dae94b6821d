"""The kept takes and their SLI, read back from the bag, so the page shows what is on the disk."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from arm_core.datasets import load_episodes
from arm_core.errors import InputError
from synergy_bc_ros.inspection import Inspection

Rows = list[dict[str, Any]]


class KeptTakes:
    def __init__(self, bag: Path) -> None:
        self._bag, self._reader, self._marks = bag, ThreadPoolExecutor(1), 0
        self._reading: Future[Rows] | None = None
        self._rows: Rows = []

    def rows(self, marks: int) -> Rows:
        """`marks` is the number on the disk. Each take has two, and the second ends it."""
        if self._reading and self._reading.done():
            self._rows, self._reading = self._reading.result(), None
        if self._reading is None and marks // 2 > self._marks // 2:
            self._marks, self._reading = marks, self._reader.submit(self._read)
        return self._rows

    def _read(self) -> Rows:
        try:
            found = Inspection(load_episodes(self._bag))
        except InputError:
            return self._rows  # every take so far was discarded
        return [
            {
                "name": episode.name,
                "steps": len(episode),
                "outcome": episode.outcome,
                "sli": None if math.isnan(sli) else sli,
                "beta": None if math.isnan(beta) else beta,
            }
            for episode, sli, beta in zip(
                found.episodes, found.sli.tolist(), found.beta.tolist(), strict=True
            )
        ]
