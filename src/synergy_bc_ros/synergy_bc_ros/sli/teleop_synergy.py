"""SLI for teleoperated takes, in which idle time, the gripper and giving up would mislead."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.robot import rotations
from arm_core.spaces.layout import GRIPPER, POSITION
from arm_core.support.arrays import Array
from synergy_bc_ros.sli.batches import batches, column_ranges
from synergy_bc_ros.sli.synergy import r_squared_curves

# As shares of the demos' usual speed: a step counts from the first, and in full from the second.
IDLE_SPEED = 0.15
FULL_SPEED = 0.4
SPEED_SECONDS = 0.05  # over which a speed is measured
LEVER = 0.15  # m from a pose's origin, at which the speed of its turning is taken

FEWEST_TO_COMPARE = 3  # takes
SMALL_EXTENT = 0.5  # of the usual extent of the arm's path
# A take ends far from the others if its distance from their usual end exceeds all three of these.
FAR_END_MISSES = 3.0  # times the usual such distance
FAR_END_SHARE = 0.25  # of the usual extent
NEAR_END = 0.02  # m or rad, below which a distance is a sensor's noise


def teleop_curves(episodes: Sequence[Episode]) -> tuple[Array, Array]:
    """The R² curves of the arm's actions while it moves, and which takes were abandoned."""
    layout = episodes[0].layout
    paths = _paths(episodes)
    lag = max(round((layout.rate or 0) * SPEED_SECONDS), 1)
    columns = _arm_columns(episodes)
    arm_actions = [episode.actions[:, columns] for episode in episodes]
    curves = r_squared_curves(arm_actions, _step_weights(paths, lag))

    abandoned = _abandoned(paths, SMALL_EXTENT)
    for name in layout.located:
        start = layout.columns[name].start
        positions = [episode.observations[:, start : start + 3] for episode in episodes]
        abandoned |= _abandoned(positions, small_extent=0)
    return curves, abandoned


def _paths(episodes: Sequence[Episode]) -> list[Array]:
    """The joints' angles, or else the poses, or else all that is seen, on one scale."""
    layout = episodes[0].layout
    if POSITION in layout.columns:
        return [episode.observations[:, layout.columns[POSITION]] for episode in episodes]
    if layout.oriented:
        return [_pose_path(episode) for episode in episodes]
    lowest, highest = column_ranges([episode.observations for episode in episodes])
    spans = (highest - lowest).max(axis=0)
    scale = np.where(spans > 0, spans, 1)
    return [episode.observations / scale for episode in episodes]


def _pose_path(episode: Episode) -> Array:
    """In m. It changes with a turn as it does with a shift, but not from q to −q."""
    layout = episode.layout
    fields = layout.split(episode.observations)
    positions = [fields[name][:, :3] for name in layout.located]
    axes = [rotations.to_matrix(fields[name][:, 3:]).reshape(-1, 9) for name in layout.oriented]
    return np.hstack([*positions, LEVER * np.hstack(axes)])


def _step_weights(paths: Sequence[Array], lag: int) -> list[Array]:
    """How much each step counts, from 0 while the arm rests to 1."""
    speeds = []
    for stacked, starts in batches(paths):
        distances = np.zeros(len(stacked))
        distances[:-lag] = np.linalg.norm(stacked[lag:] - stacked[:-lag], axis=1)
        for episode_speeds in np.split(distances, starts[1:]):
            episode_speeds[-lag:] = 0  # these reach into the next episode
            speeds.append(episode_speeds)
    # The mean speed over the distance travelled, to which idle time adds nothing.
    distance = sum(episode_speeds.sum() for episode_speeds in speeds)
    squares = sum(np.square(episode_speeds).sum() for episode_speeds in speeds)
    usual_speed = squares / distance if distance else 0.0
    limits = np.array([IDLE_SPEED * usual_speed, FULL_SPEED * usual_speed])
    return [np.interp(episode_speeds, limits, (0, 1)) for episode_speeds in speeds]


def _arm_columns(episodes: Sequence[Episode]) -> Array:
    """The columns of the actions without the gripper's."""
    layout = episodes[0].layout
    if layout.action_kind:
        has_gripper = GRIPPER in layout.columns
        return np.arange(layout.action_dim - 1 if has_gripper else layout.action_dim)

    # A foreign file does not name its gripper, which shows by having at most three values.
    actions = [episode.actions for episode in episodes]
    lowest, highest = column_ranges(actions)
    extremes = (lowest.min(axis=0), highest.max(axis=0))
    is_switch = np.ones(layout.action_dim, bool)
    for stacked, _ in batches(actions):
        is_level = (stacked == extremes[0]) | (stacked == extremes[1]) | (stacked == 0)
        is_switch &= is_level.all(axis=0)
    if np.count_nonzero(~is_switch) > 1:
        return np.flatnonzero(~is_switch)
    # A keyboard makes every column a switch. The gripper then comes last.
    return np.arange(max(layout.action_dim - 1, 1))


def _abandoned(paths: Sequence[Array], small_extent: float) -> Array:
    """Those that cover far less than the others, or less and stop far from where they do."""
    if len(paths) < FEWEST_TO_COMPARE:
        return np.zeros(len(paths), bool)
    lowest, highest = column_ranges(paths)
    extents = np.linalg.norm(highest - lowest, axis=1)
    usual_extent = np.median(extents)
    ends = np.array([path[-1] for path in paths])
    misses = np.linalg.norm(ends - np.median(ends, axis=0), axis=1)
    far_miss = max(FAR_END_MISSES * np.median(misses), FAR_END_SHARE * usual_extent, NEAR_END)
    is_small = extents < small_extent * usual_extent
    stops_short = (misses > far_miss) & (extents < usual_extent)
    return is_small | stops_short
