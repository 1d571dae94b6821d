"""Whether SLI ranks episodes as their outcomes or returns do."""

from dataclasses import dataclass

import numpy as np

from arm_core.support.arrays import Array

FEWEST_TO_JUDGE = 8  # episodes
LEAST_CORRELATION = 0.3
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Tracking:
    """Spearman's correlation of SLI with outcomes or returns."""

    measure: str
    correlation: float
    p_value: float

    @property
    def holds(self) -> bool:
        return abs(self.correlation) >= LEAST_CORRELATION and self.p_value < SIGNIFICANCE


def measure_tracking(measure: str, beta: Array, values: Array) -> Tracking | None:
    """None if too few episodes have both values, which are NaN where unknown, or if none differ."""
    is_known = ~np.isnan(beta) & ~np.isnan(values)
    beta = beta[is_known]
    values = values[is_known]
    if len(values) < FEWEST_TO_JUDGE or np.ptp(values) == 0 or np.ptp(beta) == 0:
        return None
    # Importing scipy.stats for its spearmanr would take longer than inspecting.
    from scipy.special import betainc

    correlation = float(np.corrcoef(_ranks(beta), _ranks(values))[0, 1])
    p_value = float(betainc(len(values) / 2 - 1, 0.5, 1 - correlation**2))
    return Tracking(measure, correlation, p_value)


def _ranks(values: Array) -> Array:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places]
