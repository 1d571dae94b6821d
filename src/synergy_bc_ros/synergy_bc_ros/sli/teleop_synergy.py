"""SLI for teleoperated takes, in which idle time, the gripper and giving up would mislead."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import GRIPPER, POSITION
from arm_core.support.arrays import Array
from synergy_bc_ros.sli.synergy import r_squared_curves

# A step counts from the first share of the demos' usual speed, and in full from the second.
IDLE_SPEED, FULL_SPEED = 0.15, 0.4
SPEED_SECONDS = 0.05
FEWEST_TO_COMPARE = 3
SMALL_EXTENT, FAR_END, FAR_END_SHARE = 0.5, 3.0, 0.25
NEAR_END = 0.02  # m or rad, below which a miss is a sensor's noise


def teleop_curves(episodes: Sequence[Episode]) -> tuple[Array, Array]:
    """The R² curves of the arm's actions while it moves, and which takes were abandoned."""
    paths = _paths(episodes)
    lag = max(round((episodes[0].layout.rate or 0) * SPEED_SECONDS), 1)
    speeds = [_speeds(path, lag) for path in paths]
    # The mean over the distance travelled, to which idle time adds nothing.
    usual = sum(np.square(s).sum(dtype=float) for s in speeds) / (sum(s.sum() for s in speeds) or 1)
    weights = [np.interp(s, (IDLE_SPEED * usual, FULL_SPEED * usual), (0, 1)) for s in speeds]
    columns = _arm_columns(episodes)
    curves = r_squared_curves([episode.actions[:, columns] for episode in episodes], weights)
    abandoned, layout = _abandoned(paths, SMALL_EXTENT), episodes[0].layout
    for name in layout.located:
        places = [episode.observations[:, layout.columns[name]][:, :3] for episode in episodes]
        abandoned |= _abandoned(places, 0)
    return curves, abandoned


def _paths(episodes: Sequence[Episode]) -> list[Array]:
    """The joints' angles. Where no field is known to hold them, all that is seen, on one scale."""
    if columns := episodes[0].layout.columns.get(POSITION):
        return [episode.observations[:, columns] for episode in episodes]
    spans = np.max([np.ptp(episode.observations, axis=0) for episode in episodes], axis=0)
    return [episode.observations / np.where(spans > 0, spans, 1) for episode in episodes]


def _speeds(path: Array, lag: int) -> Array:
    speeds = np.zeros(len(path))
    speeds[:-lag] = np.linalg.norm(path[lag:] - path[:-lag], axis=1)
    return speeds


def _arm_columns(episodes: Sequence[Episode]) -> Array:
    """A foreign file does not name its gripper, which shows by having at most three values."""
    layout = episodes[0].layout
    if layout.action_kind:
        return np.arange(layout.action_dim - (GRIPPER in layout.columns))
    lowest = np.min([episode.actions.min(0) for episode in episodes], axis=0)
    highest = np.max([episode.actions.max(0) for episode in episodes], axis=0)
    switches = np.all(
        [
            ((e.actions == lowest) | (e.actions == highest) | (e.actions == 0)).all(0)
            for e in episodes
        ],
        axis=0,
    )
    # A keyboard makes every column a switch. The gripper then comes last.
    return (
        np.flatnonzero(~switches) if (~switches).sum() > 1 else np.arange(max(len(lowest) - 1, 1))
    )


def _abandoned(paths: Sequence[Array], small_extent: float) -> Array:
    """Those that cover far less than the others, or less and stop far from where they do."""
    if len(paths) < FEWEST_TO_COMPARE:
        return np.zeros(len(paths), bool)
    extents = np.linalg.norm([np.ptp(path, axis=0) for path in paths], axis=1)
    ends, usual = np.array([path[-1] for path in paths]), np.median(extents)
    misses = np.linalg.norm(ends - np.median(ends, axis=0), axis=1)
    far = misses > max(FAR_END * np.median(misses), FAR_END_SHARE * usual, NEAR_END)
    return (extents < small_extent * usual) | (far & (extents < usual))
