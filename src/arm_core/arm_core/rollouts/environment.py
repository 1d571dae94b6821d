"""What a learner sees of arms: in this process, over topics, in real time or in Gymnasium."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array

type Ready = Callable[[], bool]


def always_ready() -> bool:
    return True


@dataclass(frozen=True, slots=True)
class Step:
    """The result of one action on every arm."""

    observations: Array  # (arms, obs_dim)
    rewards: Array  # (arms,)
    success: Array  # (arms,), NaN where a Gymnasium environment does not judge it
    ended: bool  # for every arm
    stopped: str | None = None
    """Why the guard stopped the arm, if it did. The observations are then those from before."""
    taken_actions: Array | None = None
    """What a person did instead, (arms, action_dim), if one had taken over in this step."""
    is_over: Array | None = None
    """(arms,), if episodes end apart. Such an arm repeats its last step, with no reward."""
    terminated: Array | None = None
    """(arms,), whose episodes have ended by themselves, and not by time. None if none can."""
    is_refuted: bool = False
    """Whether a person has said that no step of this episode was a success, whatever it seemed."""
    any_success_counts: bool = False
    """Whether a success counts even if it does not last until the episode's end."""


class Environment(ABC):
    """One or many arms that are reset and stepped together."""

    def __init__(self, layout: Layout, arms: int, lowest: Array, highest: Array) -> None:
        self.layout = layout
        self.arms = arms
        self.lowest = lowest  # (action_dim,), the bounds of an action
        self.highest = highest

    @abstractmethod
    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        """Start an episode on every arm, and return the observations (arms, obs_dim).

        An arm in real time does not wait once its episode has begun. So it begins only when
        `ready` says that the caller can act.
        """

    @abstractmethod
    def step(self, actions: Array) -> Step:
        """Apply actions (arms, action_dim), clipped to their bounds, for one control period."""

    def pictures(self) -> dict[str, Array]:
        """Each camera's uint8 RGB (arms, height, width, 3), seen with the last observations."""
        return {}

    @property
    def truth(self) -> Array | None:
        """The last observations as the arms gave them, if those that it returned are others."""
        return None

    def without_errors(self, truth: Array) -> Array:
        """What perfect sensors would have given, from `truth` (steps, arms, width)."""
        return truth

    def close(self) -> None:  # noqa: B027 (most have nothing to release)
        """No more steps follow."""


class Wrapper(Environment):
    """Changes what is seen of another environment. It keeps `_inner_observations` up to date."""

    def __init__(self, inner: Environment, layout: Layout, lowest: Array, highest: Array) -> None:
        super().__init__(layout, inner.arms, lowest, highest)
        self.inner = inner
        self._inner_observations = np.zeros((inner.arms, inner.layout.obs_dim), np.float32)

    def pictures(self) -> dict[str, Array]:
        return self.inner.pictures()

    @property
    def truth(self) -> Array:
        inner_truth = self.inner.truth
        return self._inner_observations if inner_truth is None else inner_truth

    def close(self) -> None:
        self.inner.close()


def innermost(env: Environment) -> Environment:
    """The arms behind any wrappers."""
    return innermost(env.inner) if isinstance(env, Wrapper) else env
