"""Episodes end to end, and the n-step returns of their steps."""

from collections.abc import Sequence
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
            steps_left=torch.arange(steps, 0, -1),
            ends_achieved=torch.full((steps,), is_over and bool(episode.outcome)),
            ends_failed=torch.full((steps,), is_over and not episode.outcome),
            bc_weight=torch.full((steps,), float(bool(episode.outcome))),
            intervened=torch.tensor(intervened, dtype=torch.bool),
        )

    @classmethod
    def from_stored(cls, stored: dict[str, Tensor]) -> "Transitions":
        """Earlier releases knew of no failed ends and no takeovers."""
        never = torch.zeros_like(stored["ends_achieved"])
        return cls(**{"ends_failed": never, "intervened": never} | stored)

    @classmethod
    def joined(cls, parts: Sequence["Transitions"]) -> "Transitions":
        names = [field.name for field in fields(cls)]
        return cls(*(torch.cat([getattr(part, name) for part in parts]) for name in names))

    def n_step_returns(
        self, rewards: Tensor, n: int, discount: float, end_values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The discounted sum of up to `n` rewards, the last one's row, and the bootstrap's weight.

        A time-out is bootstrapped. What follows any other end is worth that row's `end_values`.
        """
        rows = torch.arange(len(self))
        counts = self.steps_left.clamp(max=n)
        returns = torch.zeros(len(self))
        for ahead in range(n):
            later_rewards = rewards[(rows + ahead).clamp(max=len(self) - 1)]
            returns += discount**ahead * (ahead < counts) * later_rewards
        weights = discount**counts
        reaches_end = (self.ends_achieved | self.ends_failed) & (self.steps_left <= n)
        returns += reaches_end * weights * end_values
        return returns, rows + counts - 1, weights * ~reaches_end

    def before_takeovers(self, steps: int) -> Tensor:
        """Which rows are among the policy's last `steps` before a takeover."""
        is_soon = torch.zeros_like(self.intervened)
        for ahead in range(1, steps + 1):
            is_soon[:-ahead] |= self.intervened[ahead:] & (self.steps_left[:-ahead] > ahead)
        return is_soon & ~self.intervened
