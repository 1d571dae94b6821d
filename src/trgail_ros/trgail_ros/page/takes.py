"""The kept takes and their SLI, read back from the bag, so the page shows what is on the disk."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from arm_core.datasets.bags.reading import read_takes_since
from arm_core.datasets.episode import Episode
from arm_core.support.errors import InputError
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.teleop.bag_writer import file_of
from synergy_bc_ros.sli.inspection import Inspection

type Rows = list[dict[str, Any]]


class KeptTakes:
    """Reads on a thread of its own, and each take only once."""

    def __init__(self, bag: Path) -> None:
        self._file = file_of(bag)
        self._reader = ThreadPoolExecutor(1)
        self._read_to = 0  # bytes
        self._takes: dict[str, Episode] = {}
        self._reading: Future[Rows] | None = None
        self._rows: Rows = []

    def rows(self, ended_at: int) -> Rows:
        """Those that are read so far. `ended_at` is the byte at which the last take ends."""
        if self._reading and self._reading.done():
            self._rows = self._reading.result()
            self._reading = None
        if self._reading is None and ended_at > self._read_to:
            self._reading = self._reader.submit(self._read, self._read_to)
            self._read_to = ended_at
        return self._rows

    def _read(self, since: int) -> Rows:
        try:
            for take in read_takes_since(self._file, since):
                self._takes[take.name] = take
            if not self._takes:
                return []  # All so far were discarded.
            inspection = Inspection(list(self._takes.values()))
        except InputError as error:
            say(f"The page cannot list the last take: {error}")
            return self._rows

        rows = []
        for index, episode in enumerate(inspection.episodes):
            row = {
                "name": episode.name,
                "steps": len(episode),
                "outcome": episode.outcome,
                "sli": _for_json(inspection.sli[index]),
                "beta": _for_json(inspection.beta[index]),
            }
            rows.append(row)
        return rows


def _for_json(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
