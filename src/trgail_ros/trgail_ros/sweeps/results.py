"""What a sweep's folder holds for each trial."""

import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arm_core.runs.folder import RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import TrgailError
from trgail_ros.sweeps.trials import Trial
from trgail_ros.training.run_config import Demos, RunConfig

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Results:
    folder: Path

    @property
    def trials(self) -> Path:
        return self.folder / "trials"

    def run(self, trial: Trial) -> Path:
        return self.trials / trial.name

    def demos(self, expert: Trial, count: int) -> Path:
        return self.run(expert) / f"demos-{count}.hdf5"

    def error(self, trial: Trial) -> Path:
        return self.trials / f"{trial.name}.error.txt"

    def open_run(self, trial: Trial) -> tuple[RunFolder, RunConfig]:
        assert trial.settings
        demos, run = trial.demos, RunFolder(self.run(trial))
        if trial.expert and trial.expert_demos and not demos:
            demos = Demos.check(self.demos(trial.expert, trial.expert_demos), None, trial.task)
        config = RunConfig(trial.task, trial.seed, demos, trial.settings, trial.steps)
        if run.config.exists():
            run.write_config(asdict(config))  # the demos may have moved with the sweep
        else:
            config.create_run(run.path)
        return run, config

    def fail(self, trial: Trial, why: str) -> None:
        self.error(trial).write_text(f"{why}\n")

    @contextmanager
    def noting_failure(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            details = "" if isinstance(error, TrgailError) else f"\n{traceback.format_exc()}"
            self.fail(trial, f"{error}{details}")

    def save(self, trial: Trial, result: dict[str, Any]) -> None:
        content = json.dumps({"trgail_format_version": FORMAT_VERSION, **result}, indent=1)
        write_atomically(self._evaluation(trial, result["episodes"]), content)

    def load(self, trial: Trial, episodes: int) -> dict[str, Any] | None:
        """None if the trial has not finished."""
        try:
            return json.loads(self._evaluation(trial, episodes).read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            return None

    def _evaluation(self, trial: Trial, episodes: int) -> Path:
        return self.trials / f"{trial.name}.{episodes}-episodes.json"
