"""Measure a policy on fresh episodes."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from arm_core.rollouts import Act, Environment, Rollout, roll_out
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed

Z_95 = 1.959964

type Score = Callable[[Array], Array]
"""From observations (steps, episodes, obs_dim) to a figure for each episode."""


@dataclass(frozen=True)
class Evaluation:
    """What the environment does not judge is None."""

    episodes: int
    success_rate: float | None  # the one of the two below that `success_counted_at` names
    success_interval: tuple[float, float] | None
    steps_to_success: float | None  # until the first success, in the episodes that end well
    mean_return: float
    trajectory_score: float | None
    success_at_any_step: float | None
    success_at_last_step: float | None
    success_counted_at: Literal["any step", "last step"]


def evaluate(
    env: Environment,
    start_episode: Callable[[], Act],
    episodes: int,
    seed: int,
    trajectory_score: Score | None = None,
) -> Evaluation:
    """On episodes that training never draws."""
    batches = range(math.ceil(episodes / env.arms))
    seeds = (derive_seed(seed, Stream.EVALUATION, batch) for batch in batches)
    rollouts = (roll_out(env, start_episode(), batch_seed) for batch_seed in seeds)
    return summarise(rollouts, episodes, trajectory_score)


def summarise(
    rollouts: Iterable[Rollout], most: int | None = None, trajectory_score: Score | None = None
) -> Evaluation:
    """Of the first `most` episodes."""
    batches = []
    is_judged = False
    any_success_counts = False
    for rollout in rollouts:
        is_judged |= rollout.is_judged
        any_success_counts |= rollout.any_success_counts
        achieved = rollout.success == 1
        ever_achieved = achieved.any(0) & (rollout.stopped is None)
        first_success = achieved.argmax(0) + 1
        scores = np.zeros(len(first_success))
        if trajectory_score:
            scores = trajectory_score(rollout.true_observations)
        figures = [ever_achieved, achieved[-1], first_success, rollout.rewards.sum(0), scores]
        batches.append(np.stack(figures, dtype=float))
    at_any, at_last, steps_to_success, returns, scores = np.hstack(batches)[:, :most]

    episodes = len(returns)
    succeeded = (at_any if any_success_counts else at_last) == 1
    successes = int(succeeded.sum())
    return Evaluation(
        episodes=episodes,
        success_rate=successes / episodes if is_judged else None,
        success_interval=wilson_interval(successes, episodes) if is_judged else None,
        steps_to_success=float(steps_to_success[succeeded].mean()) if successes else None,
        mean_return=float(returns.mean()),
        trajectory_score=float(scores.mean()) if trajectory_score else None,
        success_at_any_step=float(at_any.mean()) if is_judged else None,
        success_at_last_step=float(at_last.mean()) if is_judged else None,
        success_counted_at="any step" if any_success_counts else "last step",
    )


def wilson_interval(successes: int, episodes: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a success rate."""
    z_squared = Z_95**2
    centre = (successes + z_squared / 2) / (episodes + z_squared)
    variance = successes * (1 - successes / episodes) + z_squared / 4
    half_width = Z_95 * math.sqrt(variance) / (episodes + z_squared)
    return max(centre - half_width, 0.0), min(centre + half_width, 1.0)
