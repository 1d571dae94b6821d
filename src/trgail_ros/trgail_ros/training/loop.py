"""The training loop: improve, validate, keep the best, and save so that a kill loses nothing."""

import math
import time
from collections.abc import Callable

import torch

from arm_core.policy.export import export_policy
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.gymnasium_envs import TaskVectorEnv
from trgail_ros.algorithms.on_policy import Learner
from trgail_ros.training.history import History
from trgail_ros.training.run_config import RunConfig
from trgail_ros.training.saving import Checkpoints
from trgail_ros.training.validation import validate

TRAINING_PER_VALIDATION = 8  # episodes to episodes, so validation takes a ninth of the steps


class Trainer:
    """Every random draw follows from the seed and the iteration, so resuming is exact."""

    def __init__(self, run: RunFolder, config: RunConfig, env: TaskVectorEnv) -> None:
        self._config, self._env, demos = config, env, config.load_demos()
        self._learner = Learner(env, env.task.layout, demos, config.settings, config.seed)
        self._checkpoints = Checkpoints(run, config, self._learner)
        self.history = self._checkpoints.restore()

    @property
    def learned(self) -> bool:
        stop_at = self._config.settings.stop_at
        if stop_at is None or self._config.steps is not None:
            return False
        return self.history.best["success"] >= stop_at

    def train(self, stop: StopRequest, on_change: Callable[[History], None]) -> None:
        """Run to the end. On an interrupt, save and re-raise."""
        history = self.history
        if not history.validations:
            self._learner.start(stop.check)
            self._validate()
        try:
            while not self.learned:
                on_change(history)
                stop.check()
                validated = history.validations[-1]["steps"] == history.steps
                spent = history.steps >= self._config.budget
                if not validated and (spent or len(history.iterations) >= history.next_validation):
                    self._validate()
                elif spent:
                    break
                else:
                    self._improve()
        except KeyboardInterrupt:
            self._checkpoints.save(history)
            raise
        on_change(history)

    def _improve(self) -> None:
        history, started = self.history, time.perf_counter()
        iteration = len(history.iterations)
        experience = self._learner.collect(iteration)
        metrics = self._learner.update(experience, iteration)
        if not all(map(math.isfinite, metrics.values())):
            raise TrgailError("Training has diverged. Start a new run with lower learning rates.")
        history.steps += experience.rollout.success.size
        history.iterations.append({"steps": history.steps, **metrics})
        history.training_seconds += time.perf_counter() - started
        if self._checkpoints.is_due:
            self._checkpoints.save(history)

    def _validate(self) -> None:
        history, env, started = self.history, self._env, time.perf_counter()
        keeps_best = self._config.settings.keep == "best"
        to_beat = history.best.get("success", 0.0) if keeps_best else 0.0
        result = validate(env, self._learner.act, self._config.seed, to_beat)
        gap = TRAINING_PER_VALIDATION * result.episodes // env.arms
        history.next_validation = len(history.iterations) + gap
        history.validation_seconds += time.perf_counter() - started
        row = {
            "steps": history.steps,
            "seconds": history.training_seconds,
            "success": result.success,
            "episodes": result.episodes,
        }
        history.validations.append(row)
        if result.success >= to_beat:
            history.best = row
            history.best_policy = export_policy(
                self._learner.averaged, env.task.layout, env.task.name
            )
            history.best_observations = torch.tensor(result.observations)
            history.best_success_by_step = torch.tensor(result.success_by_step)
        self._checkpoints.save(history, with_policy=True)
