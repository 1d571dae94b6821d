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

QUANTILES = np.linspace(0.05, 0.95, 7)
EVENLY_SPACED = 7
LEAST_GAP = 0.1  # between two candidates
FIRST_EPISODES = 4  # for each candidate; each later stage doubles them for the better half
HIGH_QUANTILE = 0.85
NEIGHBOURHOOD, FEWEST_NEIGHBOURS = 0.15, 3  # a share of the episodes, and a count


@dataclass(frozen=True)
class Supported:
    """The βs of the episodes from which a policy has learned."""

    betas: Array

    @property
    def low(self) -> float:
        return math.floor(self.betas.min() * 100) / 100

    @property
    def high(self) -> float:
        return math.ceil(self.betas.max() * 100) / 100

    def choice(self, value: float, basis: str, reason: str) -> BetaChoice:
        return BetaChoice(value, self.low, self.high, basis, reason)

    def given(self, beta: float) -> BetaChoice:
        if not self.low <= beta <= self.high:
            raise InputError(f"--beta is {beta:g}. These demos support {self.low} to {self.high}.")
        return self.choice(beta, "given", "It was given, and has not been checked.")

    def quantile(self, share: float) -> float:
        """The β of a real episode, since between two groups of demos there may be none."""
        return round(float(np.quantile(self.betas, share, method="nearest")), 2)

    def unchecked(self) -> BetaChoice:
        reason = (
            "It is unchecked: a high β that the demos support, though on some tasks a low one is "
            "better. Give --task, or demos whose outcomes or rewards differ."
        )
        return self.choice(self.quantile(HIGH_QUANTILE), "unchecked", reason)

    def by_records(self, outcomes: Array, steps_to_success: Array, returns: Array) -> BetaChoice:
        """The middle of the best run of neighbouring episodes. NaN is what is not recorded."""
        records = [
            ("outcomes", "success", ".0%", outcomes, 1),
            ("outcomes", "steps to success", ",.0f", steps_to_success, -1),
            ("rewards", "return", ",.4g", returns, 1),
        ]
        varied = [record for record in records if np.unique(record[3][record[3] < np.inf]).size > 1]
        if not varied:
            return self.unchecked()
        basis, name, style, values, _ = varied[0]
        known = np.flatnonzero(~np.isnan(values))
        order = known[np.argsort(self.betas[known], kind="stable")]
        width = max(round(NEIGHBOURHOOD * len(order)), min(FEWEST_NEIGHBOURS, len(order) // 2))
        runs = np.lib.stride_tricks.sliding_window_view(order, width)
        # Each record decides between runs that the one before leaves equal, and last the higher β.
        merits = [np.nan_to_num(sign * v[runs].mean(1), nan=-np.inf) for *_, v, sign in varied]
        best = runs[np.lexsort(merits[::-1])[-1]]
        figures = f"{values[best].mean():{style}}, against {values[known].mean():{style}} in all"
        reason = f"The {width} demos round it did best. Their mean {name}: {figures}."
        return self.choice(round(float(self.betas[best[width // 2]]), 2), basis, reason)

    def by_rollouts(
        self,
        policy: Policy,
        env: Environment,
        seed: int,
        check_stop: Callable[[], None] = lambda: None,
    ) -> tuple[BetaChoice, dict[float, Evaluation]]:
        """Successive halving, on the same episodes for each β. Also returns what each scored."""
        left = self._candidates()
        rollouts: dict[float, list[Rollout]] = {beta: [] for beta in left}
        batches = math.ceil(FIRST_EPISODES / env.arms)
        while True:
            for beta in left:
                for index in range(len(rollouts[beta]), batches):
                    check_stop()
                    episode_seed = derive_seed(seed, Stream.VALIDATION, index)
                    rollouts[beta].append(roll_out(env, policy.start_episode(beta), episode_seed))
            found = {beta: summarise(its) for beta, its in rollouts.items()}
            left = sorted(left, key=lambda beta: _merit(found[beta]))[len(left) // 2 :]
            if len(left) == 1:
                break
            batches *= 2
        best = found[left[0]]
        score = f"{best.success_rate:.0%} success" if best.success_rate else None
        reason = (
            f"It did best of {len(found)} values in rollouts: "
            f"{score or f'a return of {best.mean_return:,.4g}'} on {best.episodes} episodes."
        )
        return self.choice(left[0], "rollouts", reason), found

    def _candidates(self) -> list[float]:
        """Where the demos are dense, and over their whole range."""
        evenly = np.linspace(self.low, self.high, EVENLY_SPACED).round(2).tolist()
        chosen: list[float] = []
        for beta in [*map(self.quantile, QUANTILES[::-1]), *evenly]:
            if all(abs(beta - other) >= LEAST_GAP for other in chosen):
                chosen.append(beta)
        return sorted(chosen)


def _merit(found: Evaluation) -> tuple[float, float, float]:
    """Success, then haste in it, then the return."""
    return found.success_rate or 0, -(found.steps_to_success or 0), found.mean_return
