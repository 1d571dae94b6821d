"""A Gymnasium environment behind our own interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arm_core.rollouts.environment import Environment, Ready, Step, always_ready
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.gymnasium_tasks.task import GymnasiumTask

MOST_STEPS = 100_000  # in an episode


class GymnasiumEnv(Environment):
    """One arm. Success is NaN until the environment reports it."""

    def __init__(self, task: GymnasiumTask) -> None:
        super().__init__(task.layout, 1, task.action_space.low, task.action_space.high)
        self.task = task
        self._steps = 0

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self._steps = 0
        # Some environments pass the seed to NumPy's old generator, which takes 32 bits.
        observation, _ = self.task.env.reset(seed=seed % 2**32)
        return self._as_rows(observation)

    def step(self, actions: Array) -> Step:
        observation, reward, terminated, truncated, info = self.task.env.step(actions[0])
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise InputError(
                f"{self.task.name}: an episode has not ended in {MOST_STEPS:,} steps. "
                "Register it with max_episode_steps."
            )
        success = info.get("is_success", info.get("success"))
        return Step(
            self._as_rows(observation),
            np.array([reward], float),
            np.array([success], float),
            ended=bool(terminated or truncated),
        )

    def _as_rows(self, observation: Any) -> Array:
        fields = observation if isinstance(observation, Mapping) else {"obs": observation}
        return self.layout.join(fields)[None]
