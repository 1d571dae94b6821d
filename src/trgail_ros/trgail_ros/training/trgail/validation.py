"""Judge a candidate policy on episodes kept for that, spending no more of them than it takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arm_core.rollouts import Act, Environment, roll_out
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed

MOST_EPISODES = 1000
MOST_GYMNASIUM_EPISODES = 200  # Its copies are stepped one by one.
ENOUGH_FAILURES = 40  # They fix the rate of failure to about a sixth of itself.
KEPT_EPISODES = 3  # for the report's animation


@dataclass(frozen=True)
class Validation:
    success: float
    episodes: int
    mean_return: float
    observations: Array  # (T + 1, kept, obs_dim)
    success_by_step: Array  # (T, kept)
    starts: Array  # (episodes, obs_dim), as the policy saw them


def validate(
    env: Environment, start_episode: Callable[[], Act], seed: int, to_beat: float, most: int
) -> Validation:
    """Every candidate meets the same episodes. One that cannot reach `to_beat` is cut short."""
    allowed_failures = (1 - to_beat) * (most + env.arms)
    episodes = 0
    failures = 0
    total_return = 0.0
    starts = []
    while episodes < most and failures < ENOUGH_FAILURES and failures <= allowed_failures:
        batch = episodes // env.arms
        rollout = roll_out(env, start_episode(), derive_seed(seed, Stream.VALIDATION, batch))
        if batch == 0:
            observations = rollout.true_observations[:, :KEPT_EPISODES]
            success_by_step = rollout.success[:, :KEPT_EPISODES]
        starts.append(rollout.observations[0])
        episodes += env.arms
        failures += int((~rollout.outcomes).sum())
        total_return += float(rollout.rewards.sum())
    return Validation(
        1 - failures / episodes,
        episodes,
        total_return / episodes,
        observations,
        success_by_step,
        np.vstack(starts),
    )
