"""Run the trials that are not finished, a few at a time. One that fails stops no other."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from arm_core.support.stopping import StopRequest
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.trials import Trial

POLL_SECONDS = 0.2


@dataclass
class Work:
    """What is still missing of one trial: its evaluations, and an expert's recordings."""

    episodes: set[int] = field(default_factory=set)
    records: set[int] = field(default_factory=set)


class Pool(Protocol):
    """Where trials run. They leave their results, or their errors, in the sweep's folder."""

    @property
    def size(self) -> int: ...

    def start(self, trial: Trial, work: Work) -> None: ...

    def ended(self, seconds: float) -> list[Trial]:
        """Those that have ended since the last call. Waits so long for the first."""

    def stop(self) -> None:
        """End every trial, keeping what can be resumed."""


def missing_work(results: Results, wanted: Iterable[tuple[Trial, int]]) -> dict[Trial, Work]:
    """In the order asked for, with each expert ahead of those that learn from it."""
    todo: dict[Trial, Work] = defaultdict(Work)
    for trial, episodes in wanted:
        if results.load(trial, episodes) is None:
            expert, count = trial.expert, trial.expert_demos
            if expert and count and not results.demos(expert, count).exists():
                todo[expert].records.add(count)
            todo[trial].episodes.add(episodes)
    return dict(todo)


def run_all(results: Results, todo: dict[Trial, Work], pool: Pool, stop: StopRequest) -> None:
    waiting, running = dict(todo), set[Trial]()
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task("trials", total=len(todo))
        try:
            while (waiting or running) and not stop.requested:
                ready = (t for t in waiting if t.expert not in waiting and t.expert not in running)
                for trial in list(islice(ready, max(pool.size - len(running), 0))):
                    results.error(trial).unlink(missing_ok=True)
                    running.add(trial)
                    pool.start(trial, waiting.pop(trial))
                for trial in pool.ended(POLL_SECONDS):
                    running.remove(trial)
                    if not stop.requested:
                        line = f"{trial.name}: {_ending(results, trial)}"
                        progress.console.print(line, markup=False, soft_wrap=True)
                        progress.advance(bar)
        finally:
            pool.stop()


def _ending(results: Results, trial: Trial) -> str:
    error = results.error(trial)
    return f"failed. {error.read_text().splitlines()[0]}" if error.exists() else "done"
