"""Run trials on a Ray cluster, in stretches, so that a lost node costs only the one under way."""

import logging
import re
import socket
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from arm_core.datasets import save_episodes
from arm_core.runs.folder import RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.sweeps.ray_worker import Files, Stretch, run_stretch
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.trials import Trial
from trgail_ros.training.run_config import Demos

STRETCH_SECONDS = 60
LOSSES = 5  # of its node or its process, that one stretch survives
CONNECT_SECONDS = 5


def connect(address: str) -> None:
    match = re.fullmatch(r"auto|(?:ray://)?\[?(.+?)\]?:(\d{1,5})", address)
    if not match:
        raise InputError(f"--ray is '{address}'. Give auto, HOST:PORT or ray://HOST:PORT.")
    try:
        if match[1]:  # Ray itself would try for many minutes
            socket.create_connection((match[1], int(match[2])), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError) as error:
        cause = " ".join(str(error).split()).partition(". ")[0][:200].rstrip(".")
        remedy = "Check the address and the token, or start a cluster with `ray start`."
        raise InputError(f"{address}: Ray cannot be reached ({cause}). {remedy}") from error


class RayPool:
    def __init__(self, results: Results, workers: int | None) -> None:
        self._results, self._workers = results, workers
        self._remote = ray.remote(num_cpus=1, max_retries=LOSSES)(run_stretch)
        self._running: dict[Any, tuple[Trial, Work]] = {}
        self._unstarted: list[Trial] = []

    @property
    def size(self) -> int:
        """Twice the cores, so that an autoscaler sees that more would be used."""
        return self._workers or 2 * max(round(ray.cluster_resources().get("CPU", 0)), 1)

    def start(self, trial: Trial, work: Work) -> None:
        sent, checkpoint = trial, None
        with self._results.noting_failure(trial):
            if trial.settings:
                run, config = self._results.open_run(trial)
                sent = replace(trial, demos=config.demos)
                checkpoint = run.checkpoint.read_bytes() if run.checkpoint.exists() else None
            fingerprint = load_task(trial.task).fingerprint
            stretch = Stretch(sent, work, fingerprint, checkpoint, STRETCH_SECONDS)
            demos = _shared(sent.demos, trial.task) if sent.demos else None
            self._running[self._remote.remote(stretch, demos)] = trial, work
            return
        self._unstarted.append(trial)

    def ended(self, seconds: float) -> list[Trial]:
        ended, self._unstarted = self._unstarted, []
        for answer in ray.wait(list(self._running), timeout=seconds)[0]:
            trial, work = self._running.pop(answer)
            try:
                files, is_over = ray.get(answer)
            except RayError as error:
                cause = error.cause if isinstance(error, RayTaskError) else error
                self._results.fail(trial, f"A Ray node could not run it. {cause}")
                ended.append(trial)
                continue
            self._store(trial, files)
            if is_over:
                ended.append(trial)
            else:
                self.start(trial, work)
        return ended

    def stop(self) -> None:
        ray.shutdown()  # which ends the job's tasks

    def _store(self, trial: Trial, files: Files) -> None:
        for stale in RunFolder(self._results.run(trial)).tensorboard.glob("*"):
            stale.unlink()
        for name in sorted(files):  # the checkpoint first, and the results last
            (path := self._results.folder / name).parent.mkdir(exist_ok=True)
            write_atomically(path, files[name])


@lru_cache(64)
def _shared(demos: Demos, task: str) -> Any:
    """The chosen demos alone, as a file of ours in the cluster's store."""
    with TemporaryDirectory() as folder:
        save_episodes(path := Path(folder, "demos.hdf5"), demos.load(task, None))
        return ray.put(path.read_bytes())
