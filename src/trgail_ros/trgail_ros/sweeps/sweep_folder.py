"""What a sweep's folder holds for each trial."""

import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arm_core.datasets.episode import Episode
from arm_core.runs.folder import RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError, TrgailError
from arm_core.support.settings_files import to_plain
from arm_sim_bridge.setups.setup import Setup
from trgail_ros.sweeps.trials import Trial
from trgail_ros.training.trgail.run_config import DemoSource, RunConfig

FORMAT_VERSION = 1
FAILED = "failed"
NOT_RUN = "not run"

type Result = dict[str, Any]


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @classmethod
    def open(cls, path: Path) -> "SweepFolder":
        folder = cls(path)
        if path.is_dir() and not folder.trials.is_dir() and any(path.iterdir()):
            raise InputError(f"{path}: holds files that are not a sweep's. Choose another --out.")
        try:
            folder.trials.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"cannot be made a folder ({error.strerror})"
            raise InputError(f"{path}: {cause}. Choose another --out.") from error
        return folder

    @property
    def trials(self) -> Path:
        return self.path / "trials"

    @property
    def tables(self) -> Path:
        return self.path / "results.md"

    def run(self, trial: Trial) -> RunFolder:
        return RunFolder(self.trials / trial.name)

    def demos(self, expert: Trial, count: int) -> Path:
        return self.run(expert).path / f"demos-{count}.hdf5"

    def error(self, trial: Trial) -> Path:
        return self.trials / f"{trial.name}.error.txt"

    def open_run(self, trial: Trial, setup: Setup) -> tuple[RunConfig, list[Episode]]:
        """Make or update the trial's run folder, and read its demos."""
        assert trial.settings
        source = None
        episodes: list[Episode] = []
        if trial.demos:
            source, demos = DemoSource.read(Path(trial.demos.path), setup, trial.demos.count)
            episodes = demos.episodes
            trial.demos.check(episodes)
        elif trial.expert and trial.expert_demos:
            source, demos = DemoSource.read(self.demos(trial.expert, trial.expert_demos), setup)
            episodes = demos.episodes
        config = RunConfig(
            trial.task,
            trial.seed,
            source,
            trial.settings,
            trial.steps,
            task_digest=trial.task_digest,
        )
        run = self.run(trial)
        if run.config.exists():
            run.write_config(to_plain(config))  # The demos may have moved with the sweep.
        else:
            config.create_folder(run.path)
        return config, episodes

    def fail(self, trial: Trial, why: str) -> None:
        self.error(trial).write_text(f"{why}\n")

    @contextmanager
    def noting_failure(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except TrgailError as error:
            self.fail(trial, str(error))
        except Exception as error:
            self.fail(trial, f"{error}\n{traceback.format_exc()}")

    def save(self, trial: Trial, result: Result) -> None:
        content = json.dumps({"trgail_format_version": FORMAT_VERSION, **result}, indent=1)
        write_atomically(self._result_path(trial, result["episodes"]), content)

    def load(self, trial: Trial, episodes: int) -> Result | None:
        """None if the trial has not finished."""
        try:
            return json.loads(self._result_path(trial, episodes).read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            return None

    def outcome(self, trial: Trial, episodes: int) -> Result | str:
        """Its result, or else FAILED or NOT_RUN."""
        result = self.load(trial, episodes)
        if result is not None:
            return result
        return FAILED if self.error(trial).exists() else NOT_RUN

    def _result_path(self, trial: Trial, episodes: int) -> Path:
        return self.trials / f"{trial.name}.{episodes}-episodes.json"
