"""The kept takes and their SLI, read back from the bag, so the page shows what is on the disk."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from arm_core.datasets.bags.reading import read_takes
from arm_core.datasets.bags.streams import Bag
from arm_core.datasets.episode import Episode
from arm_core.support.errors import InputError
from arm_sim_bridge.teleop.bag_writer import file_of
from synergy_bc_ros.sli.inspection import Inspection

Rows = list[dict[str, Any]]


class KeptTakes:
    def __init__(self, bag: Path) -> None:
        self._file, self._reader, self._read_to = file_of(bag), ThreadPoolExecutor(1), 0
        self._takes: dict[str, Episode] = {}
        self._reading: Future[Rows] | None = None
        self._rows: Rows = []

    def rows(self, ended_at: int) -> Rows:
        """`ended_at` is the byte at which the last take ends. Each take is read only once."""
        if self._reading and self._reading.done():
            self._rows, self._reading = self._reading.result(), None
        if self._reading is None and ended_at > self._read_to:
            self._reading, self._read_to = self._reader.submit(self._read, self._read_to), ended_at
        return self._rows

    def _read(self, since: int) -> Rows:
        try:
            self._takes |= {take.name: take for take in read_takes(Bag([self._file], since))}
            found = Inspection(list(self._takes.values()))
        except InputError:
            return self._rows  # the new takes were discarded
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
