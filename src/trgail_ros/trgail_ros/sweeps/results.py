"""What a sweep's folder holds for each trial."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arm_core.atomic import write_atomically
from trgail_ros.sweeps.trials import Trial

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
