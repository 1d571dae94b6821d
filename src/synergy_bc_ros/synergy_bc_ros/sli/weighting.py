"""Weight demos by their synergy, for a learner that takes them all as equally good."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.episode import Episode
from synergy_bc_ros.sli.inspection import Inspection

MEAN_COPIES, MOST_BETA = 3, 2.0


def weighted_by_sli(episodes: Sequence[Episode]) -> list[Episode]:
    """Each episode about exp(β) times over, or exp(−β) where the better ones have the lower SLI."""
    found = Inspection(episodes)
    tracking = found.tracking
    sign = -1 if tracking and tracking.holds and tracking.correlation < 0 else 1
    weights = np.exp(sign * np.nan_to_num(found.beta).clip(-MOST_BETA, MOST_BETA))
    copies = np.round(MEAN_COPIES * weights / weights.mean()).astype(int)
    return [episode for episode, count in zip(episodes, copies, strict=True) for _ in range(count)]
