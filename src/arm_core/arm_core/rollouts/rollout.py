"""One whole episode on every arm of an environment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.rollouts.environment import Environment, Step
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array

type Act = Callable[..., Array]
"""From observations (arms, obs_dim) to actions (arms, action_dim).

Where the environment has cameras, the keyword `images` is a function that gives their pictures.
"""

type IsEnough = Callable[[list[Step]], bool]
"""Whether to leave the episodes after these steps, before their end."""


@dataclass(frozen=True)
class Rollout:
    """T is the longest episode's length. The other arms repeat their last step until then."""

    observations: Array  # (T + 1, arms, obs_dim)
    actions: Array  # (T, arms, action_dim), as chosen, before the motors clip them
    success: Array  # (T, arms), NaN where a Gymnasium environment does not judge it
    rewards: Array  # (T, arms)
    lengths: Array  # (arms,), in steps
    terminated: Array  # (arms,) bool, the episodes that ended by themselves, and not by time
    any_success_counts: bool  # and not only one at the last step
    stopped: str | None = None  # why the guard cut it short
    truth: Array | None = None  # what `Environment.truth` was at each observation
    is_cut_short: bool = False  # by the caller
    intervened: Array | None = None  # (T,) bool, the steps whose actions are a person's, if any are
    pictures: dict[str, Array] = field(default_factory=dict)  # each (T + 1, arms, H, W, 3), if kept

    @property
    def true_observations(self) -> Array:
        """In the arm's own layout, and without a tracker's errors."""
        return self.observations if self.truth is None else self.truth

    @property
    def is_taken(self) -> Array:
        """(T, arms), the steps that lie within their episode."""
        return np.arange(len(self.actions))[:, None] < self.lengths

    @property
    def is_judged(self) -> bool:
        return not np.isnan(self.success).all()

    @property
    def outcomes(self) -> Array:
        """(arms,) bool, the episodes that count as successes."""
        achieved = self.success == 1
        return achieved.any(0) if self.any_success_counts else achieved[-1]

    def episodes(self, layout: Layout, task: str | None = None) -> list[Episode]:
        is_judged = self.is_judged
        outcomes = self.outcomes
        return [
            Episode(
                layout,
                self.observations[:length, arm],
                self.actions[:length, arm],
                final_observation=self.observations[length, arm],
                success=self.success[:length, arm] == 1 if is_judged else None,
                outcome=bool(outcomes[arm]) if is_judged else None,
                rewards=self.rewards[:length, arm],
                task=task,
                images={name: seen[:length, arm] for name, seen in self.pictures.items()},
                intervened=self.intervened,
            )
            for arm, length in enumerate(self.lengths)
        ]


def roll_out(env: Environment, act: Act, seed: int, keep_pictures: bool = False) -> Rollout:
    return finish_episode(env, act, env.reset(seed), keep_pictures=keep_pictures)


def finish_episode(
    env: Environment,
    act: Act,
    first_observations: Array,
    is_enough: IsEnough = lambda _: False,
    keep_pictures: bool = False,
) -> Rollout:
    """Run the episode that a reset has just begun."""
    observations = [first_observations]
    truth = [env.truth]
    kept_pictures = [env.pictures()] if keep_pictures else [{}]
    sight = {"images": env.pictures} if env.layout.cameras else {}
    actions = []
    steps: list[Step] = []
    while not (steps and (steps[-1].ended or is_enough(steps))):
        chosen = act(observations[-1], **sight)
        step = env.step(chosen)
        steps.append(step)
        actions.append(chosen if step.taken_actions is None else step.taken_actions)
        observations.append(step.observations)
        truth.append(env.truth)
        if keep_pictures:
            kept_pictures.append(env.pictures())
    intervened = np.array([step.taken_actions is not None for step in steps])
    last = steps[-1]
    if last.is_refuted:
        steps = [replace(step, success=last.success, rewards=last.rewards) for step in steps]
    lengths = np.full(len(last.success), len(steps))
    for step in steps[:-1]:
        if step.is_over is not None:
            lengths -= step.is_over
    return Rollout(
        np.stack(observations),
        np.stack(actions),
        np.stack([step.success for step in steps]),
        np.stack([step.rewards for step in steps]),
        lengths,
        np.zeros(len(lengths), bool) if last.terminated is None else last.terminated,
        last.any_success_counts,
        last.stopped,
        None if truth[0] is None else np.array(truth),
        is_cut_short=not last.ended,
        intervened=intervened if intervened.any() else None,
        pictures={
            name: np.stack([seen[name] for seen in kept_pictures]) for name in kept_pictures[0]
        },
    )
