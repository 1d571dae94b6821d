"""A Gymnasium environment behind our own interface."""

import sys

import numpy as np

from arm_core.rollouts.environment import Environment, Ready, Step, always_ready
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.gymnasium_tasks.task import GymnasiumTask

MOST_STEPS = 100_000  # in an episode


class GymnasiumEnv(Environment):
    """Each arm is a copy of the environment. One whose episode is over waits for the others."""

    def __init__(self, task: GymnasiumTask, arms: int = 1, is_for_training: bool = False) -> None:
        """A step that reports no success has NaN for it, or False in training."""
        space = task.action_space
        super().__init__(task.layout, arms, space.low.astype("f4"), space.high.astype("f4"))
        self.task = task
        self._copies = task.copies(arms)
        self._unreported = False if is_for_training else np.nan
        self._warns_of_no_success = is_for_training

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self.task.check_seeding()
        # Some environments pass the seed to NumPy's old generator, which takes 32 bits.
        starts = [copy.reset(seed=(seed + arm) % 2**32)[0] for arm, copy in enumerate(self._copies)]
        self._observations = np.stack([self.task.row(start) for start in starts])
        self._success = np.full(self.arms, self._unreported)
        self._terminated = np.zeros(self.arms, bool)
        self._is_over = np.zeros(self.arms, bool)
        self._steps = 0
        return self._observations.copy()

    def step(self, actions: Array) -> Step:
        task = self.task
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise InputError(
                f"{task.name}: an episode has not ended in {MOST_STEPS:,} steps. "
                "Register it with max_episode_steps, or give that in --task-args."
            )
        applied = np.clip(actions, self.lowest, self.highest).astype(task.action_space.dtype)
        rewards = np.zeros(self.arms)
        for arm in np.flatnonzero(~self._is_over):
            observation, reward, terminated, truncated, info = self._copies[arm].step(applied[arm])
            success = task.success_in(info)
            rewards[arm] = reward
            self._observations[arm] = task.row(observation)
            self._success[arm] = self._unreported if success is None else success
            self._terminated[arm] = terminated
            self._is_over[arm] = terminated or truncated

        ended = bool(self._is_over.all())
        if ended and self._warns_of_no_success and task.success_key is None:
            self._warns_of_no_success = False
            print(
                f"Warning: {task.name} has not yet put 'success' or 'is_success' in its info. "
                "Until it does, nothing rewards success, and an early end counts as a failure.",
                file=sys.stderr,
            )
        return Step(
            self._observations.copy(),
            rewards,
            self._success.copy(),
            ended,
            terminated=self._terminated.copy(),
            is_over=self._is_over.copy(),
            any_success_counts=task.any_success_counts,
        )
