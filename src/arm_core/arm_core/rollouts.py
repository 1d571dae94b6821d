"""Whole episodes from a vector environment whose arms all stop at the same step."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from arm_core.arrays import Array
from arm_core.episode import Episode
from arm_core.layout import Layout

Env = VectorEnv[Array, Array, Array]
Act = Callable[[Array], Array]


class Stream(IntEnum):
    """Independent uses of one seed, so that no episode serves two of them."""

    TRAINING = 0
    VALIDATION = 1
    EVALUATION = 2
    RECORDING = 3
    EXPLORATION = 4
    ACTOR = 5
    CRITIC = 6
    DISCRIMINATOR = 7
    CLONING = 8
    WEIGHTS = 9
    SPLIT = 10


def derive_seed(seed: int, stream: Stream, index: int = 0) -> int:
    """A seed that depends on nothing else, so that resuming needs no generator's state."""
    return int(np.random.SeedSequence([seed, stream, index]).generate_state(1, np.uint64)[0]) >> 1


@dataclass(frozen=True)
class Rollout:
    observations: Array  # (T + 1, arms, obs_dim)
    actions: Array  # (T, arms, action_dim), as chosen, before the motors clip them
    success: Array  # (T, arms), NaN where a foreign environment does not judge it
    rewards: Array  # (T, arms)

    def episodes(self, layout: Layout, task: str | None = None) -> list[Episode]:
        judged = not np.isnan(self.success[-1]).all()
        return [
            Episode(
                layout,
                self.observations[:-1, arm],
                self.actions[:, arm],
                final_observation=self.observations[-1, arm],
                success=self.success[:, arm] == 1 if judged else None,
                outcome=bool(self.success[-1, arm] == 1) if judged else None,
                rewards=self.rewards[:, arm],
                task=task,
            )
            for arm in range(self.actions.shape[1])
        ]


def roll_out(env: Env, act: Act, seed: int, options: dict[str, Any] | None = None) -> Rollout:
    observations = [env.reset(seed=seed, options=options)[0]]
    actions, success, rewards = [], [], []
    while True:
        actions.append(act(observations[-1]))
        after, reward, terminated, truncated, info = env.step(actions[-1])
        observations.append(after)
        success.append(info["is_success"])
        rewards.append(reward)
        if terminated[0] or truncated[0]:
            return Rollout(*(np.stack(rows) for rows in (observations, actions, success, rewards)))
