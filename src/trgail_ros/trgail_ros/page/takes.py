"""The kept takes and their SLI, read back from the bag, so the page shows what is on the disk."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from arm_core.datasets.bags.episodes.takes import RecordedTake
from arm_core.datasets.bags.marks import amended
from arm_core.datasets.bags.reading import read_session
from arm_core.datasets.bags.sessions import sessions_in
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.teleop.bag_folder import BagFolder
from synergy_bc_ros.sli.inspection import Inspection

type Rows = list[dict[str, Any]]


class KeptTakes:
    """Reads on a thread of its own, and each take only once. Removed takes are listed too."""

    def __init__(self, bag: Path, file: str) -> None:
        """`file` is the name of this session's file."""
        self._bag = bag
        self._file = file
        self._folder: BagFolder | None = None
        self._reader = ThreadPoolExecutor(1)
        self._read_to = 0  # bytes
        self._takes: dict[int, RecordedTake] = {}
        self._reading: Future[Rows] | None = None
        self._rows: Rows = []

    def rows(self, ended_at: int) -> Rows:
        """Those that are read so far. `ended_at` is the byte at which the last mark is saved."""
        if self._folder is None:
            try:
                self._folder = BagFolder(self._bag)
            except OSError:
                return []  # The recorder has not made it yet.
            earlier = [file.name for file in sessions_in(self._bag) if file.name != self._file]
            self._reading = self._reader.submit(self._read, earlier, 0)
        if self._reading and self._reading.done():
            self._rows = self._reading.result()
            self._reading = None
        if self._reading is None and ended_at > self._read_to:
            self._reading = self._reader.submit(self._read, [self._file], self._read_to)
            self._read_to = ended_at
        return self._rows

    def has(self, number: int) -> bool:
        return number in self._takes

    def observation(self, number: int, step: int) -> Array | None:
        """Of a take after so many steps, or at its end if it is shorter."""
        if not self.has(number):
            return None
        parts = self._takes[number].parts
        for part in parts:
            if step < len(part):
                return part.observations[max(step, 0)]
            step -= len(part)
        return parts[-1].final_observation

    def picture(self, number: int, step: int, camera: str) -> Array | None:
        """The same of a camera, if the take has it."""
        parts = self._takes[number].parts if self.has(number) else []
        for part in parts:
            if camera in part.images and (step < len(part) or part is parts[-1]):
                return part.images[camera][min(max(step, 0), len(part) - 1)]
            step -= len(part)
        return None

    def _read(self, files: list[str], since: int) -> Rows:
        assert self._folder
        for file in files:
            try:
                session = read_session(self._folder.path / file, since)
            except (InputError, OSError) as error:
                say(f"The page cannot list the takes of {file}: {error}")
                continue
            found = {recorded.take.number: recorded for recorded in session.takes}
            self._takes = {
                number: replace(recorded, take=amended(recorded.take, session.amendments))
                for number, recorded in (self._takes | found).items()
            }
        return self._list()

    def _list(self) -> Rows:
        """A take that the recorder has only in parts gets the SLI of its last."""
        rows: dict[int, dict[str, Any]] = {}
        scored = {}
        for number, recorded in self._takes.items():
            last = recorded.episodes()[-1]
            rows[number] = {
                "number": number,
                "steps": sum(map(len, recorded.parts)),
                "outcome": last.outcome,
                "achieved": None if last.success is None else bool(last.success[-1]),
                "removed": recorded.take.removed,
            }
            if not recorded.take.removed:
                scored[number] = last
        if scored:
            inspection = Inspection(list(scored.values()))
            for number, sli, beta in zip(scored, inspection.sli, inspection.beta, strict=True):
                rows[number] |= {"sli": _for_json(sli), "beta": _for_json(beta)}
        return list(rows.values())


def _for_json(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
