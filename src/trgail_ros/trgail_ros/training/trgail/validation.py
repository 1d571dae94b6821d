"""Judge a candidate policy on episodes kept for that, spending no more of them than it takes."""

from dataclasses import dataclass

import numpy as np

from arm_core.rollouts import Act, Environment, roll_out
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed

MOST_EPISODES = 1000
ENOUGH_FAILURES = 40  # They fix the rate of failure to about a sixth of itself.
KEPT_EPISODES = 3  # for the report's animation


@dataclass(frozen=True)
class Validation:
    success: float
    episodes: int
    observations: Array  # (T + 1, kept, obs_dim)
    success_by_step: Array  # (T, kept)
    starts: Array  # (episodes, obs_dim), as the policy saw them


def validate(env: Environment, act: Act, seed: int, to_beat: float) -> Validation:
    """Every candidate meets the same episodes. One that cannot reach `to_beat` is cut short."""
    allowed_failures = (1 - to_beat) * (MOST_EPISODES + env.arms)
    episodes = 0
    failures = 0
    starts = []
    while episodes < MOST_EPISODES and failures < ENOUGH_FAILURES and failures <= allowed_failures:
        batch = episodes // env.arms
        rollout = roll_out(env, act, derive_seed(seed, Stream.VALIDATION, batch))
        if batch == 0:
            observations = rollout.true_observations[:, :KEPT_EPISODES]
            success_by_step = rollout.success[:, :KEPT_EPISODES]
        starts.append(rollout.observations[0])
        episodes += env.arms
        failures += int((~rollout.success[-1]).sum())
    return Validation(
        1 - failures / episodes, episodes, observations, success_by_step, np.vstack(starts)
    )
