"""Find the columns of a plain vector whose differences matter, from how they behave in demos.

A policy with named positions sees the offsets between them. This finds the like in foreign data.
"""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.support.arrays import Array

NO_COLUMN = -1
MOST_COLUMNS = 64
FEWEST_STEPS = 20
MOST_STEPS = 2000
MOVING = 0.2  # of a column's largest step
STILL = 0.02  # likewise
MOVES_ALIKE = 0.4  # the difference of two columns' steps, as a share of the step
ENDS_ALIKE = 0.4  # the spread of their last difference, as a share of the target's own spread
FEWEST_DEMOS_FOR_TARGETS = 3


def related_columns(demos: Sequence[Episode]) -> list[tuple[int, int]]:
    """Pairs of which one carries the other, as a hand does an object, or ends at the other."""
    width = demos[0].layout.obs_dim
    if not _can_compare(demos):
        return []
    scores = np.minimum(_carrying_scores(demos), _target_scores(demos))
    scores = np.minimum(scores, scores.T)
    pairs = [(int(a), int(b)) for a, b in np.argwhere(scores < 1) if a < b]
    best = sorted(pairs, key=lambda pair: scores[pair])[:width]
    return sorted(best)


def carrying_columns(demos: Sequence[Episode]) -> list[tuple[int, int]]:
    """Pairs of a carrier and what it carries. No column is in two of them."""
    if not _can_compare(demos):
        return []
    scores = _carrying_scores(demos)
    np.fill_diagonal(scores, np.inf)
    # A carrier moves on steps on which its load does not.
    sizes = np.abs(_steps(demos))
    shares_moving = (sizes > STILL * sizes.max(0)).mean(0)
    scores[shares_moving[:, None] <= shares_moving] = np.inf
    pairs = []
    while scores.min() < 1:
        pair = np.argwhere(scores == scores.min())[0]
        pairs.append((int(pair[0]), int(pair[1])))
        scores[pair] = np.inf
        scores[:, pair] = np.inf
    return sorted(pairs)


def goal_columns(demos: Sequence[Episode], columns: Array) -> Array:
    """For each of these, the target at which it ends, or NO_COLUMN. No two get the same one."""
    scores = _target_scores(demos)[columns]
    is_best = (scores == scores.min(0)) & (scores == scores.min(1, keepdims=True)) & (scores < 1)
    return np.where(is_best.any(1), is_best.argmax(1), NO_COLUMN)


def _can_compare(demos: Sequence[Episode]) -> bool:
    steps = sum(len(demo) - 1 for demo in demos)
    return demos[0].layout.obs_dim <= MOST_COLUMNS and steps >= FEWEST_STEPS


def _steps(demos: Sequence[Episode]) -> Array:
    return np.concatenate([np.diff(demo.observations, axis=0) for demo in demos])[:MOST_STEPS]


def _carrying_scores(demos: Sequence[Episode]) -> Array:
    """(carrier, carried), below 1 where the first takes the same steps while the second moves."""
    steps = _steps(demos)
    sizes = np.abs(steps)
    scores = np.full((steps.shape[1],) * 2, np.inf)
    for column in np.flatnonzero(sizes.any(0)):
        moving = steps[sizes[:, column] > MOVING * sizes[:, column].max()]
        own = moving[:, column, None]
        scores[:, column] = np.median(np.abs((moving - own) / own), axis=0) / MOVES_ALIKE
    return scores


def _target_scores(demos: Sequence[Episode]) -> Array:
    """(column, target), below 1 where the first ends at a fixed offset from the second.

    A target stays put within each demo, and differs between them.
    """
    ends = np.array([demo.observations[-1] for demo in demos])
    scores = np.full((ends.shape[1],) * 2, np.inf)
    if len(demos) < FEWEST_DEMOS_FOR_TARGETS:
        return scores
    spreads = ends.std(0)
    travel = np.max([np.ptp(demo.observations, axis=0) for demo in demos], axis=0)
    is_target = travel < 0.1 * spreads
    for target in np.flatnonzero(is_target):
        offset_spreads = (ends - ends[:, target, None]).std(0)
        scores[~is_target, target] = offset_spreads[~is_target] / (ENDS_ALIKE * spreads[target])
    return scores
