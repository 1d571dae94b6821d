"""Episodes end to end, and the n-step returns of their steps."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from arm_core.datasets.episode import Episode


@dataclass(frozen=True)
class Transitions:
    """Each tensor has a row for each step."""

    observations: Tensor
    actions: Tensor
    next_observations: Tensor
    success: Tensor
    steps_left: Tensor  # in its episode, itself included
    ends_achieved: Tensor  # Its episode ended on a press, after which the task stays achieved.
    bc_weight: Tensor  # 1 if its episode is good enough to be cloned, and else 0

    def __len__(self) -> int:
        return len(self.actions)

    @classmethod
    def of(cls, episode: Episode, ends_achieved: bool, is_good: bool) -> "Transitions":
        steps = len(episode)
        last = episode.final_observation
        if last is None:
            last = episode.observations[-1]
        next_observations = np.vstack([episode.observations[1:], last])
        success = np.zeros(steps) if episode.success is None else episode.success
        return cls(
            observations=torch.tensor(episode.observations, dtype=torch.float32),
            actions=torch.tensor(episode.actions, dtype=torch.float32),
            next_observations=torch.tensor(next_observations, dtype=torch.float32),
            success=torch.tensor(success, dtype=torch.float32),
            steps_left=torch.arange(steps, 0, -1),
            ends_achieved=torch.full((steps,), ends_achieved),
            bc_weight=torch.full((steps,), float(is_good)),
        )

    @classmethod
    def joined(cls, parts: list["Transitions"]) -> "Transitions":
        names = [field.name for field in fields(cls)]
        return cls(*(torch.cat([getattr(part, name) for part in parts]) for name in names))

    def n_step_returns(
        self, rewards: Tensor, n: int, discount: float, achieved_value: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The discounted sum of up to `n` rewards, the last one's row, and the bootstrap's weight.

        A time-out is bootstrapped. What follows a press is worth `achieved_value`.
        """
        rows = torch.arange(len(self))
        counts = self.steps_left.clamp(max=n)
        returns = torch.zeros(len(self))
        for ahead in range(n):
            later_rewards = rewards[(rows + ahead).clamp(max=len(self) - 1)]
            returns += discount**ahead * (ahead < counts) * later_rewards
        weights = discount**counts
        reaches_press = self.ends_achieved & (self.steps_left <= n)
        returns += reaches_press * weights * achieved_value
        return returns, rows + counts - 1, weights * ~reaches_press
