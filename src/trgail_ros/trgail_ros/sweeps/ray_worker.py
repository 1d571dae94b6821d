"""A stretch of one trial on a Ray node, which need not see the sweep's folder."""

import signal
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arm_core.runs.folder import RunFolder
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.trials import Trial

Files = dict[Path, bytes]
"""By their paths within the sweep's folder."""


@dataclass(frozen=True)
class Stretch:
    trial: Trial
    work: Work
    fingerprint: str  # of the task, where the sweep was started
    checkpoint: bytes | None
    seconds: float


def run_stretch(stretch: Stretch, demos: bytes | None) -> tuple[Files, bool]:
    """What it has written, and whether the trial has ended."""
    from trgail_ros.sweeps.worker import run_trial
    from trgail_ros.training.history import History

    trial, stop, deadline = stretch.trial, StopRequest(), time.monotonic() + stretch.seconds
    if (found := load_task(trial.task).fingerprint) != stretch.fingerprint:
        raise TrgailError(f"It has {found}, not {stretch.fingerprint}. Install the same on each.")
    seen_steps = set[int]()

    def pause_when_due(history: History, _: int) -> None:
        seen_steps.add(history.steps)
        if len(seen_steps) > 1 and time.monotonic() > deadline:
            stop.received = signal.SIGINT

    with TemporaryDirectory() as folder:
        results = Results(Path(folder))
        run = RunFolder(results.run(trial))
        results.trials.mkdir()
        if trial.demos and demos:
            (path := results.folder / "demos.hdf5").write_bytes(demos)
            trial = replace(trial, demos=replace(trial.demos, path=str(path)))
        if stretch.checkpoint:
            results.open_run(trial)
            run.checkpoint.write_bytes(stretch.checkpoint)
        try:
            run_trial(results, trial, stretch.work, 1, stop, pause_when_due)
        except KeyboardInterrupt:
            if not stop.requested:
                raise
        written = (p for p in results.trials.rglob("*") if p.is_file() and p != run.config)
        return {p.relative_to(folder): p.read_bytes() for p in written}, not stop.requested
