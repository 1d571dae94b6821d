"""Stretches of time in ns, and the gaps between messages that end them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arm_core.support.arrays import Array

PAUSE_PERIODS = 2.5  # Among gaps between messages, a longer one is not of the usual kind.
OTHER_PACE = 1.3  # times faster or slower
FEWEST_FOR_PACE = 20  # messages
MOST_PLACES_NAMED = 3


class Stretch(NamedTuple):
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.first

    def name(self, start: int) -> str:
        """In seconds from `start`."""
        return f"{(self.first - start) / 1e9:.1f}-{(self.last - start) / 1e9:.1f} s"


class Hole(NamedTuple):
    """A stretch that cannot be used. Its two ends can."""

    stretch: Stretch
    reason: str


def median_period(times: Array) -> float:
    """Of times in order, of which at least two differ."""
    gaps = np.diff(times[:100_000])
    if not gaps.any():
        gaps = np.diff(times)
    return float(np.median(gaps[gaps > 0]))


def mean_period(times: Array) -> float:
    """Without the pauses. Unlike the median, it is right for messages that come in bursts."""
    gaps = np.diff(times)
    gaps = gaps[gaps > 0]
    return float(gaps[gaps <= PAUSE_PERIODS * np.quantile(gaps, 0.9, method="lower")].mean())


def keeps_pace(times: Array, period: float) -> bool:
    """Whether the messages have about this period in every second."""
    count = max(round(1e9 / period), FEWEST_FOR_PACE)
    paces = np.diff(times[::count]) / (count * period)
    return bool(((paces > 1 / OTHER_PACE) & (paces < OTHER_PACE)).all())


def gaps_in(times: Array, longer_than: float) -> list[Stretch]:
    before = np.flatnonzero(np.diff(times) > longer_than)
    return list(map(Stretch, times[before].tolist(), times[before + 1].tolist()))


def without(whole: Stretch, holes: Sequence[Hole]) -> list[Stretch]:
    """What the holes leave of a stretch, in order."""
    parts = []
    first = whole.first
    for hole in sorted(within(whole, holes)):
        if hole.stretch.first > first:
            parts.append(Stretch(first, hole.stretch.first))
        first = max(first, hole.stretch.last)
    if first < whole.last:
        parts.append(Stretch(first, whole.last))
    return parts


def within(whole: Stretch, holes: Sequence[Hole]) -> list[Hole]:
    """The holes that reach into a stretch, cut to it."""
    found = []
    for (first, last), reason in holes:
        if first < whole.last and last > whole.first:
            found.append(Hole(Stretch(max(first, whole.first), min(last, whole.last)), reason))
    return found


def evenly_filled(times: Array, period: float, slack: float) -> Array:
    """With more times in each gap that is clearly longer than one period."""
    gaps = np.diff(times)
    before = np.flatnonzero(gaps > 1.5 * period + min(slack, period / 2))
    added = [times]
    for row in before:
        count = round(gaps[row] / period)
        added.append(times[row] + (np.arange(1, count) * (gaps[row] / count)).astype(np.int64))
    return np.sort(np.concatenate(added))


def places_by_reason(holes: Sequence[Hole], start: int) -> dict[str, str]:
    """For each reason, the times at which it holds, as text."""
    names: dict[str, list[str]] = {}
    for hole in sorted(holes):
        names.setdefault(hole.reason, []).append(hole.stretch.name(start))
    places = {}
    for reason, found in names.items():
        places[reason] = ", ".join(found[:MOST_PLACES_NAMED])
        if len(found) > MOST_PLACES_NAMED:
            places[reason] += f" and {len(found) - MOST_PLACES_NAMED} more places"
    return places
