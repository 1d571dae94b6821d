"""The episode: what every reader yields and every learner takes."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array


class Pictures(Protocol):
    """One camera's pictures, (T, height, width, channels), which are decoded when indexed."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, steps: int | slice | Array, /) -> Array: ...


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
    images: Mapping[str, Pictures] = field(default_factory=dict)  # for the layout's image fields
    intervened: Array | None = None  # (T,) bool, the steps in which a person took over
    cautions: tuple[str, ...] = ()  # what its reader had to mend or found doubtful, as sentences

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def demonstrated(self) -> Array:
        """(T,) bool, the steps to imitate. Where a person took over, the rest are a policy's."""
        if self.intervened is None or not self.intervened.any():
            return np.ones(len(self), bool)
        return self.intervened


def digest(episodes: Sequence[Episode]) -> str:
    """Names the content of demos, wherever their file may move."""
    hashed = hashlib.sha256()
    for episode in episodes:
        hashed.update(episode.observations.tobytes() + episode.actions.tobytes())
    return hashed.hexdigest()[:32]
