"""Choose the β at which a cloned policy acts. Whether high or low is better depends on the task."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arm_core.policy.policy_file import BetaChoice, Policy
from arm_core.rollouts import Environment, Rollout, roll_out
from arm_core.runs.evaluation import Evaluation, summarise
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.seeds import Stream, derive_seed

# The candidates for rollouts lie where the demos are dense, and evenly over their whole range.
QUANTILES = np.linspace(0.05, 0.95, 7)
EVENLY_SPACED = 7
LEAST_GAP = 0.1
FIRST_EPISODES = 4  # for each candidate

# Records are averaged over a window of episodes that are neighbours in β.
WINDOW_SHARE = 0.15
SMALLEST_WINDOW = 3

UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Record:
    """One figure for each episode, NaN where the demos do not give it."""

    basis: str
    name: str
    style: str  # in which to print it
    values: Array
    higher_is_better: bool = True

    @property
    def varies(self) -> bool:
        return np.unique(self.values[np.isfinite(self.values)]).size > 1

    def merits(self, windows: Array) -> Array:
        """For each row of episodes' indices. Higher is better."""
        means = self.values[windows].mean(1)
        return np.nan_to_num(means if self.higher_is_better else -means, nan=-np.inf)


@dataclass(frozen=True)
class DemoBetas:
    """The βs of the episodes from which a policy has learned."""

    betas: Array

    @property
    def low(self) -> float:
        return math.floor(self.betas.min() * 100) / 100

    @property
    def high(self) -> float:
        return math.ceil(self.betas.max() * 100) / 100

    def given(self, beta: float) -> BetaChoice:
        if not self.low <= beta <= self.high:
            raise InputError(f"--beta is {beta:g}. These demos support {self.low} to {self.high}.")
        return self._choice(beta, "given", "It was given, and has not been checked.")

    def unchecked(self) -> BetaChoice:
        """Any guess can be worse than ignoring β. So β = 0 must then select plain cloning."""
        reason = (
            "It is unchecked: nothing says which demos are better, so β = 0 gives plain cloning. "
            "To have one chosen, give --task, or demos whose outcomes or rewards differ."
        )
        return BetaChoice(0.0, min(self.low, 0.0), max(self.high, 0.0), UNCHECKED, reason)

    def by_records(self, outcomes: Array, steps_to_success: Array, returns: Array) -> BetaChoice:
        """The middle of the best window of episodes. NaN is what is not recorded."""
        records = [
            Record("outcomes", "success", ".0%", outcomes),
            Record("outcomes", "steps to success", ",.0f", steps_to_success, False),
            Record("rewards", "return", ",.4g", returns),
        ]
        records = [record for record in records if record.varies]
        if not records:
            return self.unchecked()
        leading = records[0]
        known = np.flatnonzero(~np.isnan(leading.values))
        by_beta = known[np.argsort(self.betas[known], kind="stable")]
        width = max(round(WINDOW_SHARE * len(known)), min(SMALLEST_WINDOW, len(known) // 2))
        windows = np.lib.stride_tricks.sliding_window_view(by_beta, width)
        # Each record breaks the ties of the one before it. The higher β wins a last tie.
        merits = [record.merits(windows) for record in reversed(records)]
        best = windows[np.lexsort(merits)[-1]]

        in_best = format(leading.values[best].mean(), leading.style)
        in_all = format(leading.values[known].mean(), leading.style)
        reason = (
            f"The {width} demos round it did best. "
            f"Their mean {leading.name}: {in_best}, against {in_all} in all."
        )
        return self._choice(round(float(self.betas[best[width // 2]]), 2), leading.basis, reason)

    def by_rollouts(
        self,
        policy: Policy,
        env: Environment,
        seed: int,
        check_stop: Callable[[], None] = lambda: None,
    ) -> tuple[BetaChoice, dict[float, Evaluation]]:
        """Successive halving. This also returns what each value scored.

        Every candidate is tested on the same episodes. The worse half is dropped, and the rest get
        twice as many episodes.
        """
        candidates = self._candidates()
        rollouts: dict[float, list[Rollout]] = {beta: [] for beta in candidates}
        batches = math.ceil(FIRST_EPISODES / env.arms)
        while True:
            for beta in candidates:
                for batch in range(len(rollouts[beta]), batches):
                    check_stop()
                    batch_seed = derive_seed(seed, Stream.VALIDATION, batch)
                    rollouts[beta].append(roll_out(env, policy.start_episode(beta), batch_seed))
            scores = {beta: summarise(rollouts[beta]) for beta in rollouts}
            ranked = sorted(candidates, key=lambda beta: _merit(scores[beta]))
            candidates = ranked[len(ranked) // 2 :]
            if len(candidates) == 1:
                break
            batches *= 2

        best = scores[candidates[0]]
        figure = f"a return of {best.mean_return:,.4g}"
        if best.success_rate:
            figure = f"{best.success_rate:.0%} success"
        reason = (
            f"It did best of {len(scores)} values in rollouts: "
            f"{figure} on {best.episodes} episodes."
        )
        return self._choice(candidates[0], "rollouts", reason), scores

    def _candidates(self) -> list[float]:
        # Each quantile is a real episode's β, since between two groups of demos there may be none.
        quantiles = np.quantile(self.betas, QUANTILES[::-1], method="nearest")
        dense = [round(float(beta), 2) for beta in quantiles]
        even = np.linspace(self.low, self.high, EVENLY_SPACED).round(2).tolist()
        chosen: list[float] = []
        for beta in dense + even:
            if all(abs(beta - other) >= LEAST_GAP for other in chosen):
                chosen.append(beta)
        return sorted(chosen)

    def _choice(self, value: float, basis: str, reason: str) -> BetaChoice:
        return BetaChoice(value, self.low, self.high, basis, reason)


def _merit(score: Evaluation) -> tuple[float, float, float]:
    """Success decides, then how soon it comes, and then the return."""
    return score.success_rate or 0, -(score.steps_to_success or 0), score.mean_return
