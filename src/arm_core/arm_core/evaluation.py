"""Measure a policy on fresh episodes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arm_core.arrays import Array
from arm_core.rollouts import Act, Env, Stream, derive_seed, roll_out

Z_95 = 1.959964


def wilson_interval(successes: int, episodes: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a success rate."""
    z2 = Z_95**2
    centre = (successes + z2 / 2) / (episodes + z2)
    half = Z_95 * math.sqrt(successes * (1 - successes / episodes) + z2 / 4) / (episodes + z2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    success_rate: float
    success_interval: tuple[float, float]
    mean_return: float
    trajectory_score: float


def evaluate(
    env: Env,
    start_episode: Callable[[], Act],
    episodes: int,
    seed: int,
    trajectory_score: Callable[[Array], Array],
) -> Evaluation:
    """Success is judged at the last step, on episodes that training never draws."""
    batches = []
    for index in range(math.ceil(episodes / env.num_envs)):
        rollout = roll_out(env, start_episode(), derive_seed(seed, Stream.EVALUATION, index))
        scores = trajectory_score(rollout.observations)
        batches.append(np.stack([rollout.success[-1], rollout.rewards.sum(0), scores]))
    successes, returns, scores = np.hstack(batches)[:, :episodes].sum(axis=1, dtype=float).tolist()
    return Evaluation(
        episodes,
        successes / episodes,
        wilson_interval(round(successes), episodes),
        returns / episodes,
        scores / episodes,
    )
