"""Train with PPO on many arms: improve the policy, validate it now and then, and keep the best."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.network import PolicyNetwork
from arm_core.rollouts import Act, Environment
from arm_core.runs.learner import State
from arm_sim_bridge.setups.setup import GymnasiumSetup, Setup
from trgail_ros.algorithms.on_policy import OnPolicyTrgail
from trgail_ros.algorithms.starting_policy import stored_policy
from trgail_ros.training.next_commands import shown
from trgail_ros.training.trgail.given_policy import GivenPolicy
from trgail_ros.training.trgail.run_config import RunConfig
from trgail_ros.training.trgail.trainer import Trainer
from trgail_ros.training.trgail.validation import (
    MOST_EPISODES,
    MOST_GYMNASIUM_EPISODES,
    Validation,
    validate,
)

TRAINING_PER_VALIDATION = 8  # episodes to episodes, so validation takes a ninth of the steps


class PpoTrainer(Trainer):
    def __init__(
        self,
        config: RunConfig,
        setup: Setup,
        env: Environment,
        demos: Sequence[Episode],
        stored: State | None,
        start: PolicyNetwork | None = None,
        given: GivenPolicy | None = None,
    ) -> None:
        """A new run with --from has the `given` policy to beat, and its network as the `start`."""
        policy = start
        self._given = given
        if stored:
            policy = stored_policy(env, config.settings, stored["learner"], "actor.policy.")
        self._env = env
        self._algorithm = OnPolicyTrgail(
            env,
            demos,
            config.settings,
            config.seed,
            policy,
            is_from_another_run=config.start is not None,
        )
        super().__init__(config, setup, self._algorithm, stored)

    @property
    def has_learned(self) -> bool:
        stop_at = self.config.settings.stop_at
        if stop_at is None or self.config.steps is not None:
            return False
        return self.history.best["success"] >= stop_at

    @property
    def is_finished(self) -> bool:
        if not self.has_begun:
            return False
        return self.has_learned or (self._has_spent_budget and self._is_validated)

    def work(self, check_stop: Callable[[], None]) -> None:
        if not self.has_begun:
            if self.config.start is None:
                self._algorithm.start(check_stop)
            self._validate()
            return
        is_due = len(self.history.iterations) >= self.history.next_validation
        if not self._is_validated and (is_due or self._has_spent_budget):
            self._validate()
        else:
            self._improve()

    @property
    def _has_spent_budget(self) -> bool:
        return self.history.steps >= self.config.budget

    @property
    def _is_validated(self) -> bool:
        return self.history.validations[-1]["steps"] == self.history.steps

    def _improve(self) -> None:
        started = time.perf_counter()
        iteration = len(self.history.iterations)
        experience = self._algorithm.collect(iteration)
        metrics = self._algorithm.update(experience, iteration)
        self._record_iteration(int(experience.rollout.lengths.sum()), metrics)
        self.history.training_seconds += time.perf_counter() - started

    def _validate(self) -> None:
        history = self.history
        started = time.perf_counter()
        keeps_best = self.config.settings.keep == "best"
        to_beat = history.best.get("success", 0.0) if keeps_best else 0.0
        # The first to beat is the given policy itself, which its network may only imitate.
        given_file = self._given.file() if self._given and not self.has_begun else None
        start_episode = self._given.start_episode if self._given and given_file else self._actor
        most = MOST_GYMNASIUM_EPISODES if isinstance(self.setup, GymnasiumSetup) else MOST_EPISODES
        result = validate(self._env, start_episode, self.config.seed, to_beat, most)
        history.validation_seconds += time.perf_counter() - started

        gap = TRAINING_PER_VALIDATION * result.episodes // self._env.arms
        history.next_validation = len(history.iterations) + gap
        row = {
            "steps": history.steps,
            "seconds": history.training_seconds,
            "success": result.success,
            "episodes": result.episodes,
        }
        if isinstance(self.setup, GymnasiumSetup):
            row["return"] = result.mean_return
        history.validations.append(row)
        if not keeps_best or self._is_best(result):
            history.best = row
            history.best_policy = given_file or self._export(
                self._algorithm.averaged, result.starts
            )
            history.best_observations = torch.tensor(result.observations)
            history.best_success_by_step = torch.tensor(result.success_by_step)

    def _actor(self) -> Act:
        return self._algorithm.act

    def _is_best(self, result: Validation) -> bool:
        """Where a Gymnasium environment reports no success, its return decides."""
        best = self.history.best
        if "return" in best and result.success == best["success"] == 0:
            return result.mean_return >= best["return"]
        return result.success >= best.get("success", 0.0)

    def _describe_kept_policy(self) -> str:
        best = self.history.best
        first = self.history.validations[0]
        if "return" in best and not best["success"]:
            return (
                f"Kept the policy of step {best['steps']:,}: no success was reported, and its "
                f"mean return is {best['return']:,.1f}, from {first['return']:,.1f} at the start."
            )
        start = f"from {first['success']:.1%} at the start"
        demos = self.config.demos
        if self.config.start:
            start += f", which was {shown(Path(self.config.start.path))}"
        elif demos and self.config.settings.clone_updates:
            start += f", which was a clone of {demos}"
        scenes = " in varied scenes" if self.config.settings.vary else ""
        return (
            f"Kept the policy of step {best['steps']:,}: {best['success']:.1%} success "
            f"on {best['episodes']:,} validation episodes{scenes}, {start}."
        )
