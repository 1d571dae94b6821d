"""The episode: what every reader yields and every learner takes."""

from dataclasses import dataclass

from arm_core.arrays import Array
from arm_core.layout import Layout


@dataclass(frozen=True, eq=False)
class Episode:
    """T steps. What a source does not record is None, and unknown is never failure."""

    layout: Layout
    observations: Array  # (T, obs_dim) float32, each seen before its action
    actions: Array  # (T, action_dim) float32
    final_observation: Array | None = None  # (obs_dim,), after the last action
    success: Array | None = None  # (T,) bool, after each action
    outcome: bool | None = None
    rewards: Array | None = None  # (T,)
    task: str | None = None
    name: str = ""  # by which its file knows it
    teleoperated: bool = False  # so it may hold idle time, and may have been given up

    def __len__(self) -> int:
        return len(self.actions)
