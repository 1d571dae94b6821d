"""The synergy level index of Tanaka, Kutsuzawa, Owaki and Hayashibe, and its standard score β."""

from collections.abc import Sequence

import numpy as np

from arm_core.support.arrays import Array

EQUAL_WITHIN = 1e-6  # SLIs this close differ only by the rounding of float32 actions


def r_squared_curves(actions: Sequence[Array], weights: Sequence[Array] | None = None) -> Array:
    """(episodes, N): the share of each episode's variance that its P largest synergies explain.

    Each episode's actions are (T, N). Actions that never change have no variance, and give NaN.
    Each episode's `weights` (T,) say how much its steps count.
    """
    width = actions[0].shape[1]
    scatter = np.empty((len(actions), width, width))
    for index, episode_actions in enumerate(actions):
        # The first action is taken off first, so that a joint that is still becomes exactly 0.
        centred = episode_actions.astype(np.float64) - episode_actions[0]
        if weights is None:
            centred -= centred.mean(axis=0)
        else:
            step_weights = weights[index]
            total_weight = step_weights.sum()
            if total_weight > 0:
                centred -= step_weights @ centred / total_weight
            centred *= np.sqrt(step_weights)[:, None]
        np.matmul(centred.T, centred, out=scatter[index])
    largest_first = np.linalg.eigvalsh(scatter)[:, ::-1].clip(min=0)
    explained = largest_first.cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        return explained / explained[:, -1:]


def synergy_level(curves: Array) -> Array:
    """(episodes,): the mean of each R² curve, from about 0.5 to 1."""
    return curves.mean(axis=1)


def standard_scores(sli: Array) -> Array:
    """β for each episode: 0 if all SLIs are equal, and NaN where the SLI is."""
    known = sli[~np.isnan(sli)]
    if not known.size or np.ptp(known) < EQUAL_WITHIN:
        return np.where(np.isnan(sli), np.nan, 0.0)
    return (sli - known.mean()) / known.std()
