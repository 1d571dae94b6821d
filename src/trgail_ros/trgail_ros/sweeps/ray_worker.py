"""A stretch of one trial on a Ray node, which need not see the sweep's folder."""

import signal
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.sweep_folder import SweepFolder
from trgail_ros.sweeps.trials import Trial, sweep_setup

if TYPE_CHECKING:
    from trgail_ros.training.trgail.trainer import Trainer

type Files = dict[Path, bytes]
"""By their paths within the sweep's folder."""


@dataclass(frozen=True)
class Stretch:
    trial: Trial
    work: Work
    fingerprint: str  # of the task, where the sweep was started
    seconds: float


def run_stretch(
    stretch: Stretch, demos: bytes | None, checkpoint: bytes | None
) -> tuple[Files, bool]:
    """Returns what it has written, and whether the trial has ended."""
    from trgail_ros.sweeps.worker import run_trial

    trial = stretch.trial
    setup = sweep_setup(trial.task)
    assert setup.task
    if setup.task.fingerprint != stretch.fingerprint:
        versions = f"{setup.task.fingerprint}, not {stretch.fingerprint}"
        raise TrgailError(f"It has {versions}. Install the same on each.")

    stop = StopRequest()
    deadline = time.monotonic() + stretch.seconds
    seen_steps: set[int] = set()

    def pause_when_due(trainer: "Trainer") -> None:
        seen_steps.add(trainer.history.steps)
        has_advanced = len(seen_steps) > 1
        if has_advanced and time.monotonic() > deadline:
            stop.received = signal.SIGINT

    with TemporaryDirectory() as name:
        folder = SweepFolder.open(Path(name))
        run = folder.run(trial)
        if trial.demos and demos:
            path = folder.path / "demos.hdf5"
            path.write_bytes(demos)
            trial = replace(trial, demos=replace(trial.demos, path=str(path)))
        if checkpoint:
            folder.open_run(trial, setup)
            run.checkpoint.write_bytes(checkpoint)
        try:
            run_trial(folder, trial, stretch.work, 1, stop, pause_when_due)
        except KeyboardInterrupt:
            if not stop.requested:
                raise
        written = [
            path for path in folder.trials.rglob("*") if path.is_file() and path != run.config
        ]
        files = {path.relative_to(folder.path): path.read_bytes() for path in written}
        return files, not stop.requested
