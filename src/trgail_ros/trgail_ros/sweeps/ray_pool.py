"""Run trials on a Ray cluster, in stretches, so that a lost node costs only the one under way."""

import logging
import os
import re
import socket
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from arm_core.datasets.episode import Episode
from arm_core.datasets.writing import save_episodes
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError
from trgail_ros.sweeps.ray_worker import Files, Stretch, run_stretch
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.sweep_folder import SweepFolder
from trgail_ros.sweeps.trials import Trial, sweep_setup

STRETCH_SECONDS = 60
RETRIES = 5  # of one stretch, after the loss of its node or its process
CONNECT_SECONDS = 5


def connect(address: str) -> None:
    match = re.fullmatch(r"auto|(?:ray://)?\[?(?P<host>.+?)\]?:(?P<port>\d{1,5})", address)
    if not match:
        raise InputError(f"--ray is '{address}'. Give auto, HOST:PORT or ray://HOST:PORT.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"  # Ray would report on the sweep to its makers.
    try:
        if match["host"]:  # Ray itself would try for many minutes.
            socket.create_connection((match["host"], int(match["port"])), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError) as error:
        first_sentence = " ".join(str(error).split()).partition(". ")[0]
        cause = first_sentence[:200].rstrip(".")
        remedy = (
            "Check the address and the token, "
            "or start a cluster with `ray start --disable-usage-stats`."
        )
        raise InputError(f"{address}: Ray cannot be reached ({cause}). {remedy}") from error


class RayPool:
    def __init__(self, folder: SweepFolder, workers: int | None) -> None:
        self._folder = folder
        self._workers = workers
        self._remote = ray.remote(num_cpus=1, max_retries=RETRIES)(run_stretch)
        self._running: dict[Any, tuple[Trial, Stretch, Any]] = {}  # by the answer that is awaited
        self._failed_to_start: list[Trial] = []

    @property
    def size(self) -> int:
        """Twice the cores, so that an autoscaler sees that more would be used."""
        return self._workers or 2 * max(round(ray.cluster_resources().get("CPU", 0)), 1)

    def start(self, trial: Trial, work: Work) -> None:
        with self._folder.noting_failure(trial):
            setup = sweep_setup(trial.task)
            assert setup.task
            stretch = Stretch(trial, work, setup.task.fingerprint, STRETCH_SECONDS)
            demos = None
            if trial.settings:
                config, episodes = self._folder.open_run(trial, setup)
                stretch = replace(stretch, trial=replace(trial, demos=config.demos))
                demos = _put_in_cluster(episodes) if episodes else None
            self._send(trial, stretch, demos)
            return
        self._failed_to_start.append(trial)

    def ended(self, seconds: float) -> list[Trial]:
        ended = self._failed_to_start
        self._failed_to_start = []
        answers, _ = ray.wait(list(self._running), timeout=seconds)
        for answer in answers:
            trial, stretch, demos = self._running.pop(answer)
            try:
                files, is_over = ray.get(answer)
            except RayError as error:
                cause = error.cause if isinstance(error, RayTaskError) else error
                self._folder.fail(trial, f"A Ray node could not run it. {cause}")
                ended.append(trial)
                continue
            self._store(trial, files)
            if is_over:
                ended.append(trial)
            else:
                self._send(trial, stretch, demos)
        return ended

    def stop(self) -> None:
        ray.shutdown()  # which ends the job's tasks

    def _send(self, trial: Trial, stretch: Stretch, demos: Any) -> None:
        path = self._folder.run(trial).checkpoint
        checkpoint = path.read_bytes() if path.exists() else None
        self._running[self._remote.remote(stretch, demos, checkpoint)] = (trial, stretch, demos)

    def _store(self, trial: Trial, files: Files) -> None:
        for stale in self._folder.run(trial).tensorboard.glob("*"):
            stale.unlink()
        for name in sorted(files):  # The checkpoint comes first, and the results come last.
            path = self._folder.path / name
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, files[name])


def _put_in_cluster(episodes: Sequence[Episode]) -> Any:
    """The trial's demos alone, as a file of ours in the cluster's store."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "demos.hdf5")
        save_episodes(path, episodes)
        return ray.put(path.read_bytes())
