"""Which steps deserve the updates, where each is as costly as it is with pictures."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array

STEPS_AFTER_SUCCESS = 10
IDLE_WEIGHT = 0.15
STEPS_ROUND_SWITCH = 4
SWITCH_WEIGHT = 3.0


def step_weights(episodes: Sequence[Episode]) -> Array:
    """For their steps end to end: less once the task is done, and more where a gripper switches."""
    return np.concatenate([_weights(episode) for episode in episodes])


def _weights(episode: Episode) -> Array:
    weights = np.ones(len(episode))
    success = episode.success
    if success is not None and success[-1]:
        done = len(episode) - int(success[::-1].argmin())
        weights[done + STEPS_AFTER_SUCCESS :] = IDLE_WEIGHT
    if episode.layout.action_kind and GRIPPER in episode.layout.columns:
        for step in np.flatnonzero(np.diff(episode.actions[:, -1] > CLOSES_ABOVE)):
            weights[max(step - STEPS_ROUND_SWITCH, 0) : step + 1 + STEPS_ROUND_SWITCH] = (
                SWITCH_WEIGHT
            )
    return weights
