"""Episodes end to end, with the rewards and the next states that n steps lead to."""

from dataclasses import dataclass, fields
from functools import partial

import numpy as np
import torch
from torch import Tensor

from arm_core.datasets.episode import Episode


@dataclass(frozen=True)
class Transitions:
    """Each has a row for each step."""

    observations: Tensor
    actions: Tensor
    after: Tensor
    success: Tensor
    steps_left: Tensor  # in its episode, itself included
    ends_achieved: Tensor  # its episode ended on a press, after which the task stays achieved
    worth_cloning: Tensor

    def __len__(self) -> int:
        return len(self.actions)

    @classmethod
    def of(cls, episode: Episode, pressed: bool, worth_cloning: bool) -> "Transitions":
        final, steps = episode.final_observation, len(episode)
        after = np.vstack(
            [episode.observations[1:], episode.observations[-1] if final is None else final]
        )
        success = np.zeros(steps) if episode.success is None else episode.success
        floats = partial(torch.tensor, dtype=torch.float32)
        return cls(
            floats(episode.observations),
            floats(episode.actions),
            floats(after),
            floats(success),
            torch.arange(steps, 0, -1),
            torch.full((steps,), pressed),
            torch.full((steps,), float(worth_cloning)),
        )

    @classmethod
    def joined(cls, parts: list["Transitions"]) -> "Transitions":
        return cls(*(torch.cat([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def look_ahead(
        self, rewards: Tensor, steps: int, discount: float, achieved_value: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The discounted sum of up to `steps` rewards, the last's row, and the weight of the rest.

        A time-out is bootstrapped. What follows a press is worth `achieved_value`.
        """
        rows, counts = torch.arange(len(self)), self.steps_left.clamp(max=steps)
        returns = torch.zeros(len(self))
        for ahead in range(steps):
            returns += (
                discount**ahead
                * (ahead < counts)
                * rewards[(rows + ahead).clamp(max=len(self) - 1)]
            )
        weights, over = discount**counts, self.ends_achieved & (self.steps_left <= steps)
        returns += over * weights * achieved_value
        return returns, rows + counts - 1, weights * ~over
