"""What a set of demonstrations holds, and whether SLI can be trusted to rank it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import listing
from arm_core.spaces.fields import Field
from arm_core.spaces.fields.pose import ROUND
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from synergy_bc_ros.sli.batches import summed_variances
from synergy_bc_ros.sli.camera_summary import CameraSummary, summarise_camera
from synergy_bc_ros.sli.synergy import r_squared_curves, standard_scores, synergy_level
from synergy_bc_ros.sli.teleop_synergy import teleop_curves
from synergy_bc_ros.sli.tracking import FEWEST_TO_JUDGE, Tracking, measure_tracking

__all__ = ["FEWEST_TO_JUDGE", "EpisodeSummary", "Inspection", "SliKind", "Tracking"]

SliKind = Literal["paper", "teleop"]

MAX_ACTION_DIM = 256
DOMINANT_SHARE = 0.7  # of the variance, in one column of the actions
UNEVEN_LENGTHS = 2  # the longest over the shortest
MOST_READER_CAUTIONS = 10  # in the summary. Each episode's own list is always whole.


@dataclass(frozen=True)
class EpisodeSummary:
    """One row of the list of episodes. What is unknown is None."""

    name: str
    steps: int
    outcome: bool | None
    episode_return: float | None
    sli: float | None
    beta: float | None
    cautions: list[str]


class Inspection:
    """Arrays have one value for each episode, NaN where it is unknown."""

    def __init__(self, episodes: Sequence[Episode], kind: SliKind | None = None) -> None:
        """By default, demos that were driven by hand get the teleop SLI, and others the paper's."""
        self.episodes = episodes
        self.layout = episodes[0].layout
        width = self.layout.action_dim
        if not 1 <= width <= MAX_ACTION_DIM:
            raise InputError(f"its actions have {width} values. SLI takes 1 to {MAX_ACTION_DIM}.")
        self.lengths = np.array([len(episode) for episode in episodes])
        self.outcomes = np.array([episode.outcome for episode in episodes], float)
        self.returns = np.array([_return_of(episode) for episode in episodes])

        if kind is None:
            is_by_hand = episodes[0].teleoperated or self.layout.commands_positions
            kind = "teleop" if is_by_hand else "paper"
        self.kind: SliKind = kind
        if kind == "teleop":
            self.curves, self.abandoned = teleop_curves(episodes)
        else:
            self.curves = r_squared_curves([episode.actions for episode in episodes])
            self.abandoned = np.zeros(len(episodes), bool)
        self.sli = synergy_level(self.curves)
        finished_sli = self.sli[~self.abandoned]
        if not np.isnan(finished_sli).all():
            self.sli[self.abandoned] = np.nanmin(finished_sli)
        self.beta = standard_scores(self.sli)

    @property
    def ranking(self) -> Array:
        """The indices of the episodes that have an SLI, highest first."""
        known_count = np.count_nonzero(~np.isnan(self.sli))
        return np.argsort(-self.sli, kind="stable")[:known_count]

    def records(self, indices: Array) -> tuple[Array, Array, Array]:
        """The outcomes, the steps to success and the returns of these episodes."""
        steps = np.array([_steps_to_success(episode) for episode in self.episodes])
        return self.outcomes[indices], steps[indices], self.returns[indices]

    @property
    def measures(self) -> dict[str, Array]:
        return {"success": self.outcomes, "return": self.returns}

    @cached_property
    def tracking(self) -> Tracking | None:
        """Against success if that varies, or else against the return."""
        for measure, values in self.measures.items():
            tracking = measure_tracking(measure, self.beta, values)
            if tracking is not None:
                return tracking
        return None

    @cached_property
    def cameras(self) -> list[CameraSummary]:
        return [summarise_camera(self.episodes, camera) for camera in self.layout.cameras]

    def verdict(self) -> str:
        tracking = self.tracking
        if tracking is None:
            return (
                f"Whether SLI tracks quality is unchecked: that takes {FEWEST_TO_JUDGE} episodes "
                "that differ in SLI and in their recorded success or return."
            )
        measure = tracking.measure
        figure = f"(rank correlation {tracking.correlation:+.2f})"
        if not tracking.holds:
            return f"SLI does not track {measure} here {figure}. Do not rank these demos by it."
        side = "higher" if tracking.correlation > 0 else "lower"
        return f"SLI tracks {measure} {figure}: the better demos have a {side} SLI."

    def facts(self) -> dict[str, str]:
        """The lines of a summary, by their headings."""
        layout = self.layout
        lengths = self.lengths
        rate = f", at {layout.rate:g} Hz" if layout.rate else ""
        outcomes = self.outcomes[~np.isnan(self.outcomes)]
        facts = {
            "episodes": f"{len(lengths):,}",
            "steps": f"{lengths.sum():,}; {lengths.min():,} to {lengths.max():,} an episode{rate}",
            "observation": ", ".join(map(_described, layout.fields)),
            "action": f"{layout.action_kind or 'values'} ({layout.action_dim})",
            "success": f"{outcomes.sum():.0f} of {outcomes.size}" if outcomes.size else "unknown",
            "return": _range(self.returns, ",.4g"),
            "SLI": f"{_range(self.sli, '.3f')} (the {self.kind} SLI)",
            "β": _range(self.beta, "+.2f"),
        }
        flags = [episode.intervened for episode in self.episodes if episode.intervened is not None]
        if flags:
            taken_over = sum(np.count_nonzero(episode_flags) for episode_flags in flags)
            facts["intervened"] = f"a person took over in {taken_over:,} steps"
        return facts

    def camera_facts(self) -> dict[str, str]:
        """Apart from the other facts, since finding them decodes pictures."""
        return {f"camera {camera.name}": camera.fact() for camera in self.cameras}

    def cautions(self) -> list[str]:
        """What may mislead in the set as a whole, as sentences."""
        return [*self._length_cautions(), *self._action_cautions, *self._reader_cautions()]

    def camera_cautions(self) -> list[str]:
        return [text for camera in self.cameras for text in camera.cautions(self.layout.rate)]

    def summaries(self) -> list[EpisodeSummary]:
        """Every episode, in the order of the file."""
        returns = _with_none(self.returns)
        sli = _with_none(self.sli)
        beta = _with_none(self.beta)
        summaries = []
        for index, episode in enumerate(self.episodes):
            cautions = list(episode.cautions)
            if sli[index] is None:
                cautions.append("Its actions never change, so it has no SLI.")
            if len(episode) <= self.layout.action_dim:
                cautions.append("It is too short for a fair SLI.")
            if self.abandoned[index]:
                cautions.append("It stopped short of the others, and got the lowest SLI.")
            summary = EpisodeSummary(
                name=episode.name,
                steps=len(episode),
                outcome=None if episode.outcome is None else bool(episode.outcome),
                episode_return=returns[index],
                sli=sli[index],
                beta=beta[index],
                cautions=cautions,
            )
            summaries.append(summary)
        return summaries

    def _length_cautions(self) -> list[str]:
        width = self.layout.action_dim
        still = int(np.isnan(self.sli).sum())
        short = int((self.lengths <= width).sum())
        given_up = int(self.abandoned.sum())
        cautions = []
        if still:
            cautions.append(f"No SLI for {_episodes(still)} whose actions never change.")
        if short:
            cautions.append(
                f"{_episodes(short)} of at most {width} steps: too short for a fair SLI."
            )
        elif self.kind == "paper" and self.lengths.max() > UNEVEN_LENGTHS * self.lengths.min():
            cautions.append(
                "The episodes' lengths differ widely, and a short one tends to score higher."
            )
        if given_up:
            cautions.append(
                f"{_episodes(given_up)} stopped short of the others, and got the lowest SLI."
            )
        return cautions

    @cached_property
    def _action_cautions(self) -> list[str]:
        variance = summed_variances([episode.actions for episode in self.episodes])
        idle_columns = np.flatnonzero(variance == 0).tolist()
        cautions = []
        if idle_columns:
            cautions.append(f"Action columns that never change within an episode: {idle_columns}.")
        is_dominated = variance.max() > DOMINANT_SHARE * variance.sum()
        if self.kind == "paper" and len(variance) > 2 and is_dominated:
            cautions.append(
                f"Action column {variance.argmax()} holds {variance.max() / variance.sum():.0%} of "
                "the variance, as a gripper often does, so SLI says little about the others."
            )
        return cautions

    def _reader_cautions(self) -> list[str]:
        """What readers found doubtful, each with the episodes for which it holds."""
        names_by_caution: dict[str, list[str]] = {}
        for episode in self.episodes:
            for caution in episode.cautions:
                names_by_caution.setdefault(caution, []).append(episode.name)
        cautions = [f"{listing(names)}: {caution}" for caution, names in names_by_caution.items()]
        more = len(cautions) - MOST_READER_CAUTIONS
        if more > 0:
            cautions[MOST_READER_CAUTIONS:] = [f"The list of episodes has {more:,} more cautions."]
        return cautions


def _described(field: Field) -> str:
    details = ["×".join(map(str, field.shape))]
    if field.rules.is_oriented:
        details.append("pose")
    if field.symmetry != 1:
        details.append("round" if field.symmetry == ROUND else f"{field.symmetry}-fold")
    return f"{field.name} ({', '.join(details)})"


def _return_of(episode: Episode) -> float:
    return math.nan if episode.rewards is None else episode.rewards.sum(dtype=float)


def _steps_to_success(episode: Episode) -> float:
    if not episode.outcome:
        return math.nan
    if episode.success is None:
        return float(len(episode))
    return float(episode.success.argmax() + 1)


def _with_none(values: Array) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _episodes(count: int) -> str:
    return "1 episode" if count == 1 else f"{count:,} episodes"


def _range(values: Array, style: str) -> str:
    if np.isnan(values).all():
        return "unknown"
    lowest, median, highest = np.nanpercentile(values, (0, 50, 100))
    return f"median {median:{style}}, from {lowest:{style}} to {highest:{style}}"
