"""The synergy level index of Tanaka, Kutsuzawa, Owaki and Hayashibe, and its standard score β."""

from collections.abc import Sequence

import numpy as np

from arm_core.support.arrays import Array

EQUAL_WITHIN = 1e-6  # SLIs this close differ only by the rounding of float32 actions


def r_squared_curves(actions: Sequence[Array], weights: Sequence[Array] | None = None) -> Array:
    """(episodes, N): the share of each episode's variance that its P largest synergies explain.

    Each episode's actions are (T, N). Actions that never change have no variance, and give NaN.
    `weights` say how much each step counts.
    """
    width = actions[0].shape[1]
    scatter = np.empty((len(actions), width, width))
    for index, (matrix, episode) in enumerate(zip(scatter, actions, strict=True)):
        centred = episode.astype(np.float64) - episode[0]  # so that a still joint is exactly 0
        if weights is None:
            centred -= centred.mean(axis=0)
        else:
            centred -= weights[index] @ centred / (weights[index].sum() or 1)
            centred *= np.sqrt(weights[index])[:, None]
        np.matmul(centred.T, centred, out=matrix)
    explained = np.linalg.eigvalsh(scatter)[:, ::-1].clip(min=0).cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        return explained / explained[:, -1:]


def synergy_level(curves: Array) -> Array:
    return curves.mean(axis=1)


def standard_scores(sli: Array) -> Array:
    """β for each episode: 0 if all SLIs are equal, and NaN where the SLI is."""
    known = sli[~np.isnan(sli)]
    if not known.size or np.ptp(known) < EQUAL_WITHIN:
        return sli * 0
    return (sli - known.mean()) / known.std()
