"""Train off-policy on one arm. The networks are updated while it is reset, never while it acts."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import Protocol, runtime_checkable

import numpy as np
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.network import PolicyNetwork
from arm_core.rollouts import Environment, finish_episode
from arm_core.rollouts.environment import innermost
from arm_core.runs.learner import State
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from arm_sim_bridge.setups.standin_variation import ordinary_lab
from trgail_ros.algorithms.demo_copies import UNKNOWN, Surroundings
from trgail_ros.algorithms.off_policy import RECENT_EPISODES, OffPolicyTrgail
from trgail_ros.algorithms.starting_policy import stored_policy
from trgail_ros.training.trgail.background_reset import BackgroundReset
from trgail_ros.training.trgail.run_config import RunConfig
from trgail_ros.training.trgail.trainer import Trainer

SUSPECT_SECONDS = 1.0  # before the guard stops, in which the arm may not have followed
COLLAPSE = 0.25  # A policy whose success is this far below the best so far is not kept.
LAST_PRESS_SECONDS = 3.0  # for which a run waits, after a last episode that had no press


@runtime_checkable
class TakesLatePresses(Protocol):
    def was_pressed_late(self, episode: int, seconds: float = 0.0) -> bool: ...


class ReplayTrainer(Trainer):
    """No step is spent on validation: the episodes that it learns from also judge it."""

    def __init__(
        self,
        config: RunConfig,
        setup: Setup,
        env: Environment,
        demos: Sequence[Episode],
        stored: State | None,
        start: PolicyNetwork | None = None,
    ) -> None:
        """A new run with --from has that policy as its `start`, and clones nothing."""
        assert config.replay
        policy = start
        if stored:
            policy = stored_policy(env, config.settings, stored["learner"], "policy.")
        self._env = env
        self._demo_starts = [demo.observations[0] for demo in demos]
        self._true_observations = np.zeros(0)  # of the last episode
        self._has_terminated = False  # The last episode ended by itself, and not by time.
        self._algorithm = OffPolicyTrgail(
            env,
            demos,
            config.settings,
            config.replay,
            config.seed,
            policy,
            bool(config.start),
            _surroundings(config, setup),
        )
        self._next_reset: BackgroundReset | None = None
        self._episodes_run = 0  # by this process, as the arm numbers them
        self._unpressed: tuple[int, Episode] | None = None  # the last one, while a press may come
        super().__init__(config, setup, self._algorithm, stored)
        if config.robot:
            self.checkpoint_seconds = 0  # Every episode on an arm is dear.

    @property
    def is_finished(self) -> bool:
        return self.has_begun and self.history.steps >= self.config.budget

    @property
    def _control_hz(self) -> float:
        """Only our own arms are taken over, or stopped by the guard."""
        assert isinstance(self.setup, ArmSetup)
        return self.setup.interface.rate

    def work(self, check_stop: Callable[[], None]) -> None:
        """The first step clones the demos. Each later one runs an episode and learns from it."""
        if not self.has_begun:
            if self.config.start is None:
                self._algorithm.start(check_stop)
            self._keep_policy_unless_collapsed()
            return
        started = time.perf_counter()
        try:
            episode = self._explore()
        except KeyboardInterrupt:
            if self._take_late_press():
                return  # The runner saves that, and then stops.
            raise
        self._take_late_press()
        self.history.arm_seconds += time.perf_counter() - started
        if episode is not None:
            is_pressed = self.config.press and bool(episode.outcome)
            self._algorithm.remember(episode, is_over=is_pressed or self._has_terminated)
            if self.history.steps + len(episode) < self.config.budget:
                self._next_reset = self._begin_reset()
            self._learn_from(episode)
            if self.config.press and episode.outcome is False:
                self._unpressed = (self._episodes_run, episode)
        self.history.training_seconds += time.perf_counter() - started
        if self.is_finished:
            with suppress(KeyboardInterrupt):
                self._take_late_press(LAST_PRESS_SECONDS)

    def close(self) -> None:
        if self._next_reset:
            self._next_reset.cancel()

    def _begin_reset(self) -> BackgroundReset:
        seed = derive_seed(self.config.seed, Stream.TRAINING, len(self._algorithm.episodes))
        return BackgroundReset(self._env, seed)

    def _explore(self) -> Episode | None:
        """The next episode, or None if the guard stopped it too early to leave any step."""
        reset = self._next_reset or self._begin_reset()
        self._next_reset = None
        explorer = self._algorithm.explorer()
        rollout = finish_episode(self._env, explorer, reset.finish())
        self._episodes_run += 1
        (episode,) = rollout.episodes(self._env.layout)
        self._true_observations = rollout.true_observations
        self._has_terminated = bool(rollout.terminated[0])
        if rollout.intervened is not None:
            taken_steps = int(rollout.intervened.sum())
            self.history.takeover_seconds += taken_steps / self._control_hz
        if not rollout.stopped:
            return episode
        trusted_steps = len(episode) - math.ceil(SUSPECT_SECONDS * self._control_hz)
        return _first_steps(episode, trusted_steps) if trusted_steps > 0 else None

    def _take_late_press(self, seconds: float = 0.0) -> bool:
        """Make a success of the last episode that was learned from, if it was pressed after all."""
        unpressed = self._unpressed
        self._unpressed = None
        arm = innermost(self._env)
        if unpressed is None or not isinstance(arm, TakesLatePresses):
            return False
        number, episode = unpressed
        if not arm.was_pressed_late(number, seconds):
            return False

        success = np.arange(len(episode)) == len(episode) - 1
        self._algorithm.episodes.pop()
        self._algorithm.remember(replace(episode, success=success, outcome=True), is_over=True)
        history = self.history
        history.iterations[-1]["success"] = 1.0
        if history.validations.pop() is history.best:
            history.best_success_by_step = torch.tensor(success[:, None])
        self._keep_policy_unless_collapsed()
        return True

    def _learn_from(self, episode: Episode) -> None:
        history = self.history
        metrics = self._algorithm.update()
        self._record_iteration(len(episode), {"success": float(bool(episode.outcome)), **metrics})
        if self._keep_policy_unless_collapsed():
            assert episode.success is not None
            history.best_observations = torch.tensor(self._true_observations[: len(episode) + 1])
            history.best_success_by_step = torch.tensor(episode.success[:, None])

    def _keep_policy_unless_collapsed(self) -> bool:
        """Returns whether the newest policy was kept."""
        history = self.history
        recent = [row["success"] for row in history.iterations[-RECENT_EPISODES:]]
        success = sum(recent) / max(len(recent), 1)
        newest = {"steps": history.steps, "success": success, "episodes": len(recent)}
        history.validations.append(newest)

        full_windows = [row for row in history.validations if row["episodes"] == RECENT_EPISODES]
        best_success = max((row["success"] for row in full_windows), default=0)
        if success < best_success - COLLAPSE or not self._beats_given_policy():
            return False
        history.best = newest
        own_starts = [episode.observations[0].numpy() for episode in self._algorithm.episodes]
        starts = np.array([*self._demo_starts, *own_starts])
        history.best_policy = self._export(self._algorithm.averaged, starts)
        return True

    def _beats_given_policy(self) -> bool:
        """With --from, that policy stays until a changed one has done as well for a while."""
        warmup = self._algorithm.warmup
        outcomes = [row["success"] for row in self.history.iterations]
        if self.config.start is None or len(outcomes) < warmup:
            return True
        changed = outcomes[warmup:][-RECENT_EPISODES:]
        return len(changed) == RECENT_EPISODES and fmean(changed) >= fmean(outcomes[:warmup])

    def _describe_kept_policy(self) -> str:
        best = self.history.best
        return (
            f"Kept the policy of step {best['steps']:,}. Of the {best['episodes']} episodes "
            f"before it, {best['success']:.0%} succeeded while exploring."
        )


def _surroundings(config: RunConfig, setup: Setup) -> Surroundings:
    """On an arm, a clone that expected a perfect tracker would take each delay for a lost grip."""
    if not (isinstance(setup, ArmSetup) and setup.task):
        return UNKNOWN
    variation = ordinary_lab(setup.task) if config.robot else config.settings.vary
    if variation is None:
        return Surroundings(setup.robot)
    return Surroundings(setup.robot, setup.interface.measured_poses, variation)


def _first_steps(episode: Episode, steps: int) -> Episode:
    assert episode.success is not None
    return replace(
        episode,
        observations=episode.observations[:steps],
        actions=episode.actions[:steps],
        final_observation=episode.observations[steps],
        success=episode.success[:steps],
        intervened=None if episode.intervened is None else episode.intervened[:steps],
        outcome=None,
        rewards=None,
    )
