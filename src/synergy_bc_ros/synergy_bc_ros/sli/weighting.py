"""Weight demos by their synergy, for a learner that takes them all as equally good."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.episode import Episode
from synergy_bc_ros.sli.inspection import Inspection

MEAN_COPIES = 3
LARGEST_BETA = 2.0


def weighted_by_sli(episodes: Sequence[Episode]) -> list[Episode]:
    """Each episode about exp(β) times over, or exp(−β) where the better ones have the lower SLI."""
    inspection = Inspection(episodes)
    beta = np.nan_to_num(inspection.beta).clip(-LARGEST_BETA, LARGEST_BETA)
    tracking = inspection.tracking
    if tracking and tracking.holds and tracking.correlation < 0:
        beta = -beta
    weights = np.exp(beta)
    copies = np.round(MEAN_COPIES * weights / weights.mean()).astype(int)
    indices = np.repeat(np.arange(len(episodes)), copies).tolist()
    return [episodes[index] for index in indices]
