"""The replay learner's loop on one arm. It learns while the arm is reset, never while it moves."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.export import export_policy
from arm_core.rollouts import Act, Environment, roll_out
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import TrgailError
from arm_core.support.seeds import Stream, derive_seed
from arm_core.support.stopping import StopRequest
from trgail_ros.algorithms.off_policy import RECENT_EPISODES, ReplayLearner
from trgail_ros.training.history import History
from trgail_ros.training.run_config import RunConfig
from trgail_ros.training.saving import Checkpoints

SUSPECT_SECONDS = 1.0  # before a guard's stop, in which the arm may not have followed
COLLAPSE = 0.25  # of success, below the best, from which a policy is no longer kept


class ReplayTrainer:
    """No step goes to validation: the episodes that it learns from also judge it."""

    learned = False

    def __init__(self, run: RunFolder, config: RunConfig, env: Environment) -> None:
        assert config.replay
        self._config, self._env, self._interface = config, env, config.interface()
        self.learner = ReplayLearner(
            self._interface, config.load_demos(), config.settings, config.replay, config.seed
        )
        self._checkpoints = Checkpoints(run, config, self.learner)
        self.history = self._checkpoints.restore()

    def train(self, stop: StopRequest, on_change: Callable[[History], None]) -> None:
        """Run to the end. On an interrupt, save every finished episode and re-raise."""
        history = self.history
        if not history.validations:
            self.learner.start(stop.check)
            self._judge()
            self._save()
        steps = history.steps
        try:
            with ThreadPoolExecutor(1) as helper:
                learning: Future[None] = helper.submit(on_change, history)
                while steps < self._config.budget:
                    stop.check()
                    if episode := self._explore(learning):
                        steps += len(episode)
                        learning = helper.submit(self._learn, episode, on_change)
                learning.result()
        except KeyboardInterrupt:
            self._save()
            raise
        self._save()

    def _explore(self, learning: Future[None]) -> Episode | None:
        @cache
        def explorer() -> Act:
            learning.result()
            return self.learner.explorer()

        if not hasattr(self._env, "stopped"):
            learning.result()  # a simulator has no reset to fill
        seed = derive_seed(self._config.seed, Stream.TRAINING, len(self.history.iterations))
        rollout = roll_out(self._env, lambda rows: explorer()(rows), seed, {"ready": learning.done})
        (episode,) = rollout.episodes(self._interface.layout)
        if not getattr(self._env, "stopped", None):
            return episode
        sound = len(episode) - math.ceil(SUSPECT_SECONDS * (episode.layout.rate or 0))
        return _first_steps(episode, sound) if sound > 0 else None

    def _learn(self, episode: Episode, on_change: Callable[[History], None]) -> None:
        history, started = self.history, time.perf_counter()
        self.learner.remember(episode, pressed=self._config.press and bool(episode.outcome))
        metrics = self.learner.update()
        if not all(map(math.isfinite, metrics.values())):
            raise TrgailError("Training has diverged. Start a new run with lower learning rates.")
        history.steps += len(episode)
        history.iterations.append(
            {"steps": history.steps, "success": float(bool(episode.outcome)), **metrics}
        )
        if self._judge():
            assert episode.final_observation is not None and episode.success is not None
            observations = np.vstack([episode.observations, episode.final_observation])
            history.best_observations = torch.tensor(observations[:, None])
            history.best_success_by_step = torch.tensor(episode.success[:, None])
        history.training_seconds += time.perf_counter() - started
        if self._checkpoints.is_due or self._config.robot:
            self._save()
        on_change(history)

    def _judge(self) -> bool:
        """Keep the newest policy, unless its recent episodes show that it has collapsed."""
        history = self.history
        recent = [row["success"] for row in history.iterations[-RECENT_EPISODES:]]
        row = {
            "steps": history.steps,
            "success": sum(recent) / max(len(recent), 1),
            "episodes": len(recent),
        }
        history.validations.append(row)
        rates = [v["success"] for v in history.validations if v["episodes"] == RECENT_EPISODES]
        if kept := row["success"] >= max(rates, default=0) - COLLAPSE:
            policy, layout = self.learner.averaged, self._interface.layout
            history.best, history.best_policy = (
                row,
                export_policy(policy, layout, self._config.task),
            )
        return kept

    def _save(self) -> None:
        self._checkpoints.save(self.history, with_policy=True)


def _first_steps(episode: Episode, steps: int) -> Episode:
    assert episode.success is not None
    return replace(
        episode,
        observations=episode.observations[:steps],
        actions=episode.actions[:steps],
        final_observation=episode.observations[steps],
        success=episode.success[:steps],
        outcome=None,
        rewards=None,
    )
