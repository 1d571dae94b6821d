"""Run the trials that are not finished, a few at a time. One that fails stops no other."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from arm_core.support.stopping import StopRequest
from trgail_ros.sweeps.sweep_folder import SweepFolder
from trgail_ros.sweeps.trials import Trial

POLL_SECONDS = 0.2


@dataclass
class Work:
    """What is still missing of one trial, each as a number of episodes."""

    episodes: set[int] = field(default_factory=set)  # to evaluate it on
    recordings: set[int] = field(default_factory=set)  # to record of it, if it is an expert


class Pool(Protocol):
    """Where trials run. They leave their results, or their errors, in the sweep's folder."""

    @property
    def size(self) -> int: ...

    def start(self, trial: Trial, work: Work) -> None: ...

    def ended(self, seconds: float) -> list[Trial]:
        """Those that have ended since the last call. Waits so long for the first."""

    def stop(self) -> None:
        """End every trial, keeping what can be resumed."""


def missing_work(folder: SweepFolder, wanted: Iterable[tuple[Trial, int]]) -> dict[Trial, Work]:
    """In the order asked for, with each expert ahead of those that learn from it."""
    todo: dict[Trial, Work] = defaultdict(Work)
    for trial, episodes in wanted:
        if folder.load(trial, episodes) is not None:
            continue
        expert = trial.expert
        count = trial.expert_demos
        if expert and count and not folder.demos(expert, count).exists():
            todo[expert].recordings.add(count)
        todo[trial].episodes.add(episodes)
    return dict(todo)


def run_all(folder: SweepFolder, todo: dict[Trial, Work], pool: Pool, stop: StopRequest) -> None:
    waiting = dict(todo)
    running: set[Trial] = set()

    def can_start(trial: Trial) -> bool:
        return trial.expert not in waiting and trial.expert not in running

    columns = (TextColumn("trials"), BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task("", total=len(todo))
        try:
            while (waiting or running) and not stop.requested:
                free_places = max(pool.size - len(running), 0)
                for trial in list(islice(filter(can_start, waiting), free_places)):
                    folder.error(trial).unlink(missing_ok=True)
                    running.add(trial)
                    pool.start(trial, waiting.pop(trial))
                for trial in pool.ended(POLL_SECONDS):
                    running.remove(trial)
                    if not stop.requested:
                        line = f"{trial.name}: {_ending(folder, trial)}"
                        progress.console.print(line, markup=False, soft_wrap=True)
                        progress.advance(bar)
        finally:
            pool.stop()


def _ending(folder: SweepFolder, trial: Trial) -> str:
    error = folder.error(trial)
    return f"failed. {error.read_text().splitlines()[0]}" if error.exists() else "done"
