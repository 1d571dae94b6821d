"""Measure a policy on fresh episodes."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from arm_core.rollouts import Act, Environment, Rollout, roll_out
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed

Z_95 = 1.959964

Score = Callable[[Array], Array]
"""From observations (steps, episodes, obs_dim) to a figure for each episode."""


def wilson_interval(successes: int, episodes: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a success rate."""
    z2 = Z_95**2
    centre = (successes + z2 / 2) / (episodes + z2)
    half = Z_95 * math.sqrt(successes * (1 - successes / episodes) + z2 / 4) / (episodes + z2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


@dataclass(frozen=True)
class Evaluation:
    """What the environment does not judge is None."""

    episodes: int
    success_rate: float | None
    success_interval: tuple[float, float] | None
    steps_to_success: float | None  # until the first success, in the episodes that end well
    mean_return: float
    trajectory_score: float | None


def evaluate(
    env: Environment,
    start_episode: Callable[[], Act],
    episodes: int,
    seed: int,
    trajectory_score: Score | None = None,
) -> Evaluation:
    """On episodes that training never draws."""
    seeds = (derive_seed(seed, Stream.EVALUATION, i) for i in range(math.ceil(episodes / env.arms)))
    rollouts = (roll_out(env, start_episode(), seed) for seed in seeds)
    return summarise(rollouts, episodes, trajectory_score)


def summarise(
    rollouts: Iterable[Rollout], most: int | None = None, trajectory_score: Score | None = None
) -> Evaluation:
    """Of the first `most` episodes. Success is judged at the last step."""
    batches = []
    for rollout in rollouts:
        ends, steps = rollout.success[-1], (rollout.success == 1).argmax(0) + 1
        scores = trajectory_score(rollout.observations) if trajectory_score else 0 * steps
        batches.append(np.stack([ends, steps, rollout.rewards.sum(0), scores], dtype=float))
    ends, steps, returns, scores = np.hstack(batches)[:, :most]
    episodes, successes, judged = len(ends), int((ends == 1).sum()), not np.isnan(ends).all()
    return Evaluation(
        episodes,
        successes / episodes if judged else None,
        wilson_interval(successes, episodes) if judged else None,
        float(steps[ends == 1].mean()) if successes else None,
        float(returns.mean()),
        float(scores.mean()) if trajectory_score else None,
    )
