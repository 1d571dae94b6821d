"""Judge a candidate policy on episodes kept for that, spending no more of them than it takes."""

from dataclasses import dataclass

from arm_core.rollouts import Act, Environment, roll_out
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed

MOST_EPISODES = 1000
ENOUGH_FAILURES = 40  # they fix the rate of failure to about a sixth of itself
KEPT_EPISODES = 3  # for the report's animation


@dataclass(frozen=True)
class Validation:
    success: float
    episodes: int
    observations: Array  # (T + 1, kept, obs_dim)
    success_by_step: Array  # (T, kept)


def validate(env: Environment, act: Act, seed: int, to_beat: float) -> Validation:
    """Every candidate meets the same episodes. One that cannot reach `to_beat` is cut short."""
    batches = episodes = failures = 0
    while (
        episodes < MOST_EPISODES
        and failures < ENOUGH_FAILURES
        and failures <= (1 - to_beat) * (MOST_EPISODES + env.arms)
    ):
        rollout = roll_out(env, act, derive_seed(seed, Stream.VALIDATION, batches))
        if batches == 0:
            kept = rollout.observations[:, :KEPT_EPISODES], rollout.success[:, :KEPT_EPISODES]
        batches, episodes = batches + 1, episodes + env.arms
        failures += int((~rollout.success[-1]).sum())
    return Validation(1 - failures / episodes, episodes, *kept)
