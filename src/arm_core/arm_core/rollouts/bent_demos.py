"""Copies of a demo whose paths are bent, as if hand, object and goal had been elsewhere.

The grasp and the arrival stay as they were, as in MimicGen. No simulator checks the copies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.rollouts.related_columns import NO_COLUMN, carrying_columns, goal_columns
from arm_core.spaces.layout import HAND
from arm_core.support.arrays import Array

BEND = 0.4  # how far a path's start may move along each axis, as a share of the path's length
TOUCHED = 0.03  # of its journey, by which an object has moved once the hand has met it
SETTLING_STEPS = 3
FUNNEL = 2  # A shift fades with this power of the distance that is left.
STEPS_PER_WINDOW = 5  # over which actions and motion are compared, since an arm lags
LEAST_CORRELATION = 0.7


@dataclass(frozen=True)
class Carrying:
    """Which columns are the hand's and the object's, with an entry for each axis."""

    hand: Array
    carried: Array
    goal: Array  # the column at which the object ends, or NO_COLUMN
    is_free: Array  # bool, the axes along which the object may begin anywhere
    driving_actions: Array  # the column of the action that moves the hand along that axis
    gains: Array  # how far a unit of that action moves it in a step


def find_carrying(demos: Sequence[Episode]) -> Carrying | None:
    """None unless the hand moves an object, and plain actions move the hand."""
    layout = demos[0].layout
    if layout.moves_hand:
        columns = {name: layout.columns[name].start + np.arange(3) for name in layout.located}
        hand = columns.pop(HAND)
        if not columns:
            return None
        carried = max(columns.values(), key=lambda own: _journey(demos, own))
        is_free = np.array([True, True, False])
    else:
        pairs = [] if layout.action_kind else carrying_columns(demos)
        if not pairs:
            return None
        hand, carried = np.array(pairs).T
        starts = np.array([demo.observations[0, carried] for demo in demos])
        is_free = np.ptp(starts, axis=0) > TOUCHED * _journey(demos, carried)

    motion = _window_sums([np.diff(demo.observations[:, hand], axis=0) for demo in demos])
    actions = _window_sums([demo.actions[:-1] for demo in demos])
    products = motion.T @ actions
    norms = np.outer(np.linalg.norm(motion, axis=0), np.linalg.norm(actions, axis=0))
    correlations = np.abs(products) / (norms + 1e-12)
    driving = correlations.argmax(1)
    is_driven = correlations.max(1) > LEAST_CORRELATION
    is_free &= is_driven
    goal = np.where(is_driven, goal_columns(demos, carried), NO_COLUMN)
    if not (is_free | (goal != NO_COLUMN)).any() or _journey(demos, carried) == 0:
        return None
    gains = products[np.arange(len(hand)), driving] / (np.square(actions).sum(0)[driving] + 1e-12)
    return Carrying(hand, carried, goal, is_free, driving, gains)


def bend(demo: Episode, carrying: Carrying, rng: np.random.Generator) -> Episode:
    hand = demo.observations[:, carrying.hand]
    carried = demo.observations[:, carrying.carried]
    to_end = np.linalg.norm(carried - carried[-1], axis=1)
    # An object may settle in the first steps, so its rest is measured a little later.
    moved = np.linalg.norm(carried - carried[min(SETTLING_STEPS, len(demo) - 1)], axis=1)
    moved[:SETTLING_STEPS] = 0
    contact = int((moved > TOUCHED * to_end[0]).argmax())
    to_contact = np.linalg.norm(hand - hand[contact], axis=1)

    def draw_shift(axes: Array, length: float) -> Array:
        return axes * rng.uniform(-BEND, BEND, len(axes)) * length

    has_goal = carrying.goal != NO_COLUMN
    start_shift = draw_shift(carrying.is_free, to_end[0])
    goal_shift = draw_shift(has_goal, to_end[0])
    carried_shifts = goal_shift + _fading(to_end) * (start_shift - goal_shift)
    hand_shifts = carried_shifts + _fading(to_contact) * draw_shift(carrying.is_free, to_contact[0])
    observations = demo.observations.copy()
    observations[:, carrying.carried] += carried_shifts
    observations[:, carrying.hand] += hand_shifts
    observations[:, carrying.goal[has_goal]] += goal_shift[has_goal]

    actions = demo.actions.copy()
    extra_motion = np.diff(hand_shifts, axis=0, append=hand_shifts[-1:])
    for axis in np.flatnonzero(carrying.is_free | has_goal):
        actions[:, carrying.driving_actions[axis]] += extra_motion[:, axis] / carrying.gains[axis]
    return replace(demo, observations=observations, actions=actions)


def _fading(distances: Array) -> Array:
    """(steps, 1), from 1 at the start to 0 on arrival."""
    shares_left = np.minimum.accumulate(distances) / (distances[0] + 1e-12)
    return shares_left[:, None] ** FUNNEL


def _journey(demos: Sequence[Episode], columns: Array) -> float:
    """The mean distance from start to end."""
    moves = [demo.observations[-1, columns] - demo.observations[0, columns] for demo in demos]
    return float(np.linalg.norm(moves, axis=1).mean())


def _window_sums(series: Sequence[Array]) -> Array:
    totals = [values.cumsum(0) for values in series]
    return np.concatenate([sums[STEPS_PER_WINDOW:] - sums[:-STEPS_PER_WINDOW] for sums in totals])
