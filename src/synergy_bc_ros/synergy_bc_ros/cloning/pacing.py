"""Teach a clone to move more slowly than its demos.

An arm lags behind a fast motion, and a demonstrator's haste leaves no room for a clone's errors.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import GRIPPER


def at_pace(episodes: Sequence[Episode], pace: float) -> list[Episode]:
    """Each step of the hand or the joints is `pace` times as long. Other actions stay."""
    layout = episodes[0].layout
    if not layout.commands_positions:
        return list(episodes)
    factors = np.full(layout.action_dim, pace, np.float32)
    moved = len(layout.joints) or layout.action_dim - (GRIPPER in layout.columns)
    factors[moved:] = 1
    return [replace(episode, actions=episode.actions * factors) for episode in episodes]
