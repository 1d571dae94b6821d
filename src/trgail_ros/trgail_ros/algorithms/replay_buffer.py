"""Stored episodes, a draw of them side by side, and the returns of their steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from arm_core.datasets.episode import Episode
from arm_core.support.arrays import Array


@dataclass(frozen=True)
class Transitions:
    """One episode. Each tensor has a row for each step."""

    observations: Tensor
    actions: Tensor
    next_observations: Tensor
    success: Tensor
    ends_achieved: Tensor  # Its episode ended in success, and the task then stays achieved.
    ends_failed: Tensor  # Its episode ended by itself without success, and not by time.
    bc_weight: Tensor  # 1 if its episode is good enough to be cloned, and else 0
    intervened: Tensor  # A person drove.

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def is_good(self) -> bool:
        return bool(self.bc_weight[-1])

    @classmethod
    def of(cls, episode: Episode, is_over: bool) -> "Transitions":
        """`is_over` says that its outcome is final. Else it could have gone on."""
        steps = len(episode)
        last = episode.final_observation
        if last is None:
            last = episode.observations[-1]
        next_observations = np.vstack([episode.observations[1:], last])
        success = np.zeros(steps) if episode.success is None else episode.success
        intervened = np.zeros(steps) if episode.intervened is None else episode.intervened
        return cls(
            observations=torch.tensor(episode.observations, dtype=torch.float32),
            actions=torch.tensor(episode.actions, dtype=torch.float32),
            next_observations=torch.tensor(next_observations, dtype=torch.float32),
            success=torch.tensor(success, dtype=torch.float32),
            ends_achieved=torch.full((steps,), is_over and bool(episode.outcome)),
            ends_failed=torch.full((steps,), is_over and not episode.outcome),
            bc_weight=torch.full((steps,), float(bool(episode.outcome))),
            intervened=torch.tensor(intervened, dtype=torch.bool),
        )

    @classmethod
    def from_stored(cls, stored: dict[str, Tensor]) -> "Transitions":
        """Earlier releases knew of no failed ends and no takeovers."""
        never = torch.zeros_like(stored["ends_achieved"])
        known = {name: values for name, values in stored.items() if name != "steps_left"}
        return cls(**{"ends_failed": never, "intervened": never} | known)


class SideBySide:
    """Copies of episodes as arrays (T + 1, episodes, ...), where T is the longest one's length."""

    def __init__(self, episodes: Sequence[Transitions]) -> None:
        self.lengths = np.array([len(episode) for episode in episodes])
        times = np.arange(self.lengths.max() + 1)[:, None]
        self.is_step = times < self.lengths
        self.is_state = times <= self.lengths

        self.observations = self._padded([episode.observations for episode in episodes])
        self.actions = self._padded([episode.actions for episode in episodes])
        self.success = self._padded([episode.success for episode in episodes])
        self.intervened = self._padded([episode.intervened for episode in episodes])
        for column, episode in enumerate(episodes):
            self.observations[len(episode), column] = episode.next_observations[-1].numpy()
        self.is_good = np.array([episode.is_good for episode in episodes])
        self.ends_achieved = np.array([bool(episode.ends_achieved[-1]) for episode in episodes])
        self.ends_failed = np.array([bool(episode.ends_failed[-1]) for episode in episodes])

    def lambda_returns(
        self, rewards: Array, discounts: Array, values: Array, trace_decay: float
    ) -> Array:
        """TD(λ) targets, with λ as `trace_decay`. `values` are of the states.

        A time-out is bootstrapped. What follows a success is worth 1, and what follows a failure 0.
        """
        values = values.copy()
        ends = (self.lengths, np.arange(len(self.lengths)))
        values[ends] = np.select([self.ends_achieved, self.ends_failed], [1, 0], values[ends])
        returns = values.copy()
        for time in reversed(range(len(values) - 1)):
            ahead = trace_decay * returns[time + 1] + (1 - trace_decay) * values[time + 1]
            backed_up = rewards[time] + discounts[time] * ahead
            np.copyto(returns[time], backed_up, where=self.is_step[time])
        return returns

    def before_takeovers(self, steps: int) -> Array:
        """The policy's last `steps` before each takeover."""
        is_soon = np.zeros_like(self.intervened)
        for ahead in range(1, steps + 1):
            is_soon[:-ahead] |= self.intervened[ahead:]
        return is_soon & ~self.intervened

    def _padded(self, columns: Sequence[Tensor]) -> Array:
        arrays = [column.numpy() for column in columns]
        padded = np.zeros((*self.is_step.shape, *arrays[0].shape[1:]), arrays[0].dtype)
        for column, values in enumerate(arrays):
            padded[: len(values), column] = values
        return padded
