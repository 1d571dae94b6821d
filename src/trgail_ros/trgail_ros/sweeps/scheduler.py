"""Run the trials that are not finished, a few at a time. One that fails stops no other."""

import multiprocessing
import multiprocessing.connection
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from arm_core.cores import usable_cores
from arm_core.stopping import StopRequest
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.trials import Trial

POLL_SECONDS = 0.2


@dataclass
class Work:
    """What is still missing of one trial."""

    episodes: set[int] = field(default_factory=set)
    records: set[int] = field(default_factory=set)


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


def run_all(results: Results, todo: dict[Trial, Work], workers: int, stop: StopRequest) -> None:
    # Each trial is forked from a process that has already imported torch.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["trgail_ros.sweeps.worker", "torch.onnx.utils"])
    threads = max(usable_cores() // min(workers, len(todo)), 1)
    waiting, running = list(todo), dict[Trial, BaseProcess]()
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task("trials", total=len(todo))
        while running or (waiting and not stop.requested):
            unfinished = {*waiting, *running}
            ready = [trial for trial in waiting if trial.expert not in unfinished]
            for trial in [] if stop.requested else ready[: workers - len(running)]:
                waiting.remove(trial)
                results.error(trial).unlink(missing_ok=True)
                arguments = results, trial, todo[trial].episodes, todo[trial].records, threads
                running[trial] = context.Process(target=_work, args=arguments, daemon=True)
                running[trial].start()
            multiprocessing.connection.wait([p.sentinel for p in running.values()], POLL_SECONDS)
            for trial, process in list(running.items()):
                if process.exitcode is not None:
                    del running[trial]
                    if not stop.requested:
                        ending = _ending(results, trial, process.exitcode)
                        progress.console.print(
                            f"{trial.name}: {ending}", markup=False, soft_wrap=True
                        )
                        progress.advance(bar)
                elif stop.requested:
                    process.terminate()  # it saves a checkpoint first


def _work(*arguments: object) -> None:
    from trgail_ros.sweeps.worker import work

    work(*arguments)  # type: ignore[arg-type]


def _ending(results: Results, trial: Trial, status: int) -> str:
    error = results.error(trial)
    if status and not error.exists():
        error.write_text(f"Its process ended with status {status}.\n")
    return f"failed. {error.read_text().splitlines()[0]}" if status else "done"
