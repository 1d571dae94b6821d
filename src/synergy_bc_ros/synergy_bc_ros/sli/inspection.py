"""What a set of demonstrations holds, and whether SLI can be trusted to rank it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from synergy_bc_ros.sli.synergy import r_squared_curves, standard_scores, synergy_level
from synergy_bc_ros.sli.teleop_synergy import teleop_curves

SliKind = Literal["paper", "teleop"]

MAX_ACTION_DIM = 256
FEWEST_TO_JUDGE = 8  # episodes
LEAST_CORRELATION, SIGNIFICANCE = 0.3, 0.05
DOMINANT_SHARE = 0.7
UNEVEN_LENGTHS = 2  # the longest over the shortest


@dataclass(frozen=True)
class Tracking:
    """Spearman's correlation of SLI with outcomes or returns."""

    measure: str
    correlation: float
    p_value: float

    @property
    def holds(self) -> bool:
        return abs(self.correlation) >= LEAST_CORRELATION and self.p_value < SIGNIFICANCE


class Inspection:
    """Arrays have one value for each episode, NaN where it is unknown."""

    def __init__(self, episodes: Sequence[Episode], kind: SliKind | None = None) -> None:
        """By default, demos that were driven by hand get the teleop SLI, and others the paper's."""
        self.episodes, self.layout = episodes, episodes[0].layout
        if not 1 <= self.layout.action_dim <= MAX_ACTION_DIM:
            width = self.layout.action_dim
            raise InputError(f"its actions have {width} values. SLI takes 1 to {MAX_ACTION_DIM}.")
        self.lengths = np.array([len(episode) for episode in episodes])
        self.outcomes = np.array([episode.outcome for episode in episodes], float)
        returns = [None if e.rewards is None else e.rewards.sum(dtype=float) for e in episodes]
        self.returns = np.array(returns, float)
        by_hand = episodes[0].teleoperated or self.layout.commands_positions
        self.kind: SliKind = kind or ("teleop" if by_hand else "paper")
        if self.kind == "teleop":
            self.curves, self.abandoned = teleop_curves(episodes)
        else:
            self.curves = r_squared_curves([episode.actions for episode in episodes])
            self.abandoned = np.zeros(len(episodes), bool)
        self.sli = synergy_level(self.curves)
        if not np.isnan(finished := self.sli[~self.abandoned]).all():
            self.sli[self.abandoned] = np.nanmin(finished)
        self.beta = standard_scores(self.sli)

    @property
    def ranking(self) -> Array:
        """The indices of the episodes that have an SLI, highest first."""
        return np.argsort(-self.sli, kind="stable")[: np.count_nonzero(~np.isnan(self.sli))]

    def records(self, indices: Array) -> tuple[Array, Array, Array]:
        """The outcomes, the steps to success and the returns of these episodes."""
        steps = [
            None if not e.outcome else len(e) if e.success is None else e.success.argmax() + 1
            for e in self.episodes
        ]
        return self.outcomes[indices], np.array(steps, float)[indices], self.returns[indices]

    @property
    def measures(self) -> dict[str, Array]:
        return {"success": self.outcomes, "return": self.returns}

    @cached_property
    def tracking(self) -> Tracking | None:
        """Against success if that varies, or else against the return."""
        for measure, values in self.measures.items():
            known = ~np.isnan(values + self.beta)
            beta, values = self.beta[known], values[known]
            if len(values) >= FEWEST_TO_JUDGE and np.ptp(values) > 0 and np.ptp(beta) > 0:
                return Tracking(measure, *_spearman(beta, values))
        return None

    def verdict(self) -> str:
        if (found := self.tracking) is None:
            return (
                f"Whether SLI tracks quality is unchecked: that takes {FEWEST_TO_JUDGE} episodes "
                "that differ in SLI and in their recorded success or return."
            )
        figure = f"(rank correlation {found.correlation:+.2f})"
        if not found.holds:
            return (
                f"SLI does not track {found.measure} here {figure}. Do not rank these demos by it."
            )
        side = "higher" if found.correlation > 0 else "lower"
        return f"SLI tracks {found.measure} {figure}: the better demos have a {side} SLI."

    def cautions(self) -> list[str]:
        width, found = self.layout.action_dim, []
        if still := int(np.isnan(self.sli).sum()):
            found.append(f"No SLI for {_episodes(still)} whose actions never change.")
        if short := int((self.lengths <= width).sum()):
            found.append(f"{_episodes(short)} of at most {width} steps: too short for a fair SLI.")
        elif self.kind == "paper" and self.lengths.max() > UNEVEN_LENGTHS * self.lengths.min():
            found.append(
                "The episodes' lengths differ widely, and a short one tends to score higher."
            )
        if given_up := int(self.abandoned.sum()):
            found.append(
                f"{_episodes(given_up)} stopped short of the others, and got the lowest SLI."
            )
        variance = np.sum([np.var(e.actions - e.actions[0], axis=0) for e in self.episodes], axis=0)
        if idle := np.flatnonzero(variance == 0).tolist():
            found.append(f"Action columns that never change within an episode: {idle}.")
        if self.kind == "paper" and width > 2 and variance.max() > DOMINANT_SHARE * variance.sum():
            found.append(
                f"Action column {variance.argmax()} holds {variance.max() / variance.sum():.0%} of "
                "the variance, as a gripper often does, so SLI says little about the others."
            )
        return found

    def facts(self) -> dict[str, str]:
        layout, lengths = self.layout, self.lengths
        rate = f", at {layout.rate:g} Hz" if layout.rate else ""
        outcomes = self.outcomes[~np.isnan(self.outcomes)]
        return {
            "episodes": f"{len(lengths):,}",
            "steps": f"{lengths.sum():,}; {lengths.min():,} to {lengths.max():,} an episode{rate}",
            "observation": ", ".join(f"{name} ({width})" for name, width in layout.widths.items()),
            "action": f"{layout.action_kind or 'values'} ({layout.action_dim})",
            "success": f"{outcomes.sum():.0f} of {outcomes.size}" if outcomes.size else "unknown",
            "return": _range(self.returns, ",.4g"),
            "SLI": f"{_range(self.sli, '.3f')} (the {self.kind} SLI)",
            "β": _range(self.beta, "+.2f"),
        }


def _spearman(a: Array, b: Array) -> tuple[float, float]:
    """The correlation and its p-value. Importing scipy.stats would take longer than inspecting."""
    from scipy.special import betainc

    def ranks(values: Array) -> Array:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        return (counts.cumsum() - counts / 2)[places]

    correlation = float(np.corrcoef(ranks(a), ranks(b))[0, 1])
    return correlation, float(betainc(len(a) / 2 - 1, 0.5, 1 - correlation**2))


def _episodes(count: int) -> str:
    return f"{count:,} episode{'s' * (count > 1)}"


def _range(values: Array, style: str) -> str:
    if np.isnan(values).all():
        return "unknown"
    low, middle, high = np.nanpercentile(values, (0, 50, 100))
    return f"median {middle:{style}}, from {low:{style}} to {high:{style}}"
