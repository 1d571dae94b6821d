"""A training run's checkpoint: its learner's weights and its history."""

import time
from dataclasses import fields
from typing import Any

from torch import nn

from arm_core.runs.checkpoints import REMEDY, load_checkpoint, save_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError
from trgail_ros.training.history import History
from trgail_ros.training.run_config import RunConfig

CHECKPOINT_SECONDS = 5


class Checkpoints:
    def __init__(self, run: RunFolder, config: RunConfig, learner: nn.Module) -> None:
        self._run, self._identity, self._learner = run, config.identity(), learner
        self._saved_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at > CHECKPOINT_SECONDS

    def save(self, history: History, with_policy: bool = False) -> None:
        content: dict[str, Any] = {
            "identity": self._identity,
            "learner": self._learner.state_dict(),
            "history": {field.name: getattr(history, field.name) for field in fields(History)},
        }
        save_checkpoint(self._run.checkpoint, content)
        if with_policy:
            write_atomically(self._run.policy, history.best_policy)
        self._saved_at = time.monotonic()

    def restore(self) -> History:
        """An empty history, if the run has not begun."""
        if not self._run.checkpoint.exists():
            return History()
        content = load_checkpoint(self._run.checkpoint)
        if content["identity"] != self._identity:
            raise InputError(f"{self._run.checkpoint}: is not of the run in config.yaml. {REMEDY}")
        self._learner.load_state_dict(content["learner"])
        history = History(**content["history"])
        write_atomically(self._run.policy, history.best_policy)  # a kill may have come between
        return history
