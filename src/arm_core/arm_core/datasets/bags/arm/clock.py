"""The clock of the arm's states, on which every other topic is placed."""

from dataclasses import replace

import numpy as np

from arm_core.datasets.bags.arm.tracks import Track, leaps, unwrapped
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.stretches import Stretch, mean_period, median_period
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

LONGEST_PERIOD = 2 * SECOND
SHORTEST_STAMPED_PERIOD = 95_000  # No driver publishes faster than 10 kHz.
SHORTEST_RECEIVED_PERIOD = 400_000  # What came faster than 2.5 kHz was written by a loop.
FASTEST_JOINT = 10.0  # rad/s, as a usual speed
MOST_UNSTAMPED = 0.05  # of the states. With more, the times of receipt are the better clock.
MOST_STUCK = 0.01  # of the states, that have new angles under the stamp of the one before
UNEVEN = 0.2  # by which the mean period must differ from the median to be taken instead

# States are late by a few periods all the time. Beyond these, some were lost.
LOST_PERIODS = 8
LOST_SLOW_PERIODS = 1.75
LOST_TIME = 0.08 * SECOND
ON_THE_BEAT = 0.1  # periods. If nine in ten gaps are so near to whole periods, none is just late.
LONGEST_FILLED = 0.25 * SECOND
LONGEST_FILLED_PERIODS = 2.5


class Clock:
    """The stamps of the arm's states if they are sound, or else their times of receipt.

    Our takes are marked by their stamps, so only those of a foreign bag are doubted closely.
    """

    def __init__(self, track: Track, is_foreign: bool) -> None:
        self._is_foreign = is_foreign
        stamped = _with_stamps(track)
        few_lack_stamps = len(track) - len(stamped) <= max(MOST_UNSTAMPED * len(track), 10)
        in_order = bool((np.diff(stamped.times) >= 0).all())
        stamps_fit = _is_plausible(np.sort(stamped.times), SHORTEST_STAMPED_PERIOD)
        if is_foreign and _stamps_stick(stamped):
            stamps_fit = False
        was_set = is_foreign and _was_set_forward(stamped)

        self.restarts: list[Stretch] = []  # where the clock ran back, and the arm leapt
        self.is_stamped = stamps_fit and in_order and few_lack_stamps and not was_set
        if self.is_stamped:
            self.track = stamped
        elif _was_received_live(track):
            self.track = replace(track, times=track.received)
            for row in leaps(track.angles):
                if track.times[row + 1] < track.times[row]:
                    self.restarts.append(Stretch(*track.received[row : row + 2].tolist()))
        elif stamps_fit and in_order:
            self.is_stamped = True
            self.track = stamped
        else:
            raise InputError(
                f"{track.topic} has no usable stamps, and its times of receipt are not those of "
                "a moving arm, so its rate is unknown. Write each state's time into its stamp."
            )
        self.unstamped = len(track) - len(self.track)
        self.period = usual_period(self.track.times)

    @property
    def times(self) -> Array:
        return self.track.times

    def sample_times(self, count: int) -> Array:
        """Of so many states, spread evenly over all."""
        return self.times[np.linspace(0, len(self.times) - 1, count).astype(int)]

    def state_times(self, times: Array) -> Array:
        """Of the last state at or before each time, or else of the first."""
        return self.times[self.track.latest_rows(times)]

    def place(self, received: Array, stamps: Array | None = None) -> Array:
        """Messages' own stamps if they are on this clock. Else just after the state before each."""
        before = np.searchsorted(self.track.received, received, "right") - 1
        arrived = np.where(before < 0, self.times[0] - 1, self.times[before] + 1)
        if stamps is None or not self.is_stamped:
            return arrived
        stamps = np.where((stamps == 0) & (arrived > SECOND), arrived, stamps)
        in_order = (np.diff(stamps) >= 0).all()
        return stamps if in_order and np.median(np.abs(stamps - arrived)) < SECOND else arrived

    def fill_short_holes(self) -> list[Stretch]:
        """Put states on a straight line where a few were lost, and return where."""
        track = self.track
        lost_beyond = max(LOST_TIME, LOST_SLOW_PERIODS * self.period)
        if self.is_stamped:  # Times of receipt come in bursts, though nothing is lost.
            lost_beyond = min(lost_beyond, LOST_PERIODS * self.period)
        gaps = np.diff(track.times)
        is_lost = gaps > lost_beyond
        if self._is_foreign and self.is_stamped:
            is_lost |= _missed_beats(gaps, self.period)
        before = np.flatnonzero(is_lost & (gaps <= longest_filled(self.period)))
        missing = np.round(gaps[before] / self.period).astype(int) - 1
        if missing.sum() > len(track):
            raise InputError(f"{track.topic} has lost most of its states. Record the arm again.")
        if not len(before):
            return []

        rows = np.repeat(before, missing)
        shares = np.concatenate([np.arange(1, count + 1) / (count + 1) for count in missing])

        def between(times: Array) -> Array:
            return times[rows] + (shares * (times[rows + 1] - times[rows])).astype(np.int64)

        times = between(track.times)
        speeds = track.speeds
        if speeds is not None:
            speeds = np.insert(speeds, rows + 1, (speeds[rows] + speeds[rows + 1]) / 2, axis=0)
        self.track = replace(
            track,
            received=np.insert(track.received, rows + 1, between(track.received)),
            times=np.insert(track.times, rows + 1, times),
            angles=np.insert(track.angles, rows + 1, track.angles_between(times), axis=0),
            speeds=speeds,
        )
        return list(map(Stretch, track.times[before].tolist(), track.times[before + 1].tolist()))


def usual_period(times: Array) -> float:
    median = median_period(times)
    mean = mean_period(times)
    return median if abs(mean / median - 1) < UNEVEN else mean


def longest_filled(period: float) -> float:
    """The longest gap between states of this period across which angles are interpolated."""
    return max(LONGEST_FILLED, LONGEST_FILLED_PERIODS * period)


def _with_stamps(track: Track) -> Track:
    """Zero is no stamp, except at the start of a simulation."""
    stamped = track.times != 0
    if stamped.all() or 0 < track.times[stamped.argmax()] <= SECOND:
        return track
    return track.rows(stamped)


def _stamps_stick(track: Track) -> bool:
    """Whether the clock stopped, or ticks more slowly than the states come."""
    rows = np.flatnonzero(np.diff(track.times) == 0)
    stuck = (track.angles[rows] != track.angles[rows + 1]).any(axis=1).sum()
    return bool(stuck > max(MOST_STUCK * len(track), 2))


def _was_set_forward(track: Track) -> bool:
    """Whether the stamps leap ahead between two states that arrived together."""
    rows = np.flatnonzero(np.diff(track.times) > LONGEST_PERIOD)
    if not (track.received[rows + 1] - track.received[rows] < LONGEST_FILLED).any():
        return False
    # The times of receipt of a script or a slow simulation are no better, so the stamps stay.
    if track.received[-1] == track.received[0]:
        return False
    return abs(mean_period(track.received) / mean_period(track.times) - 1) < UNEVEN


def _missed_beats(gaps: Array, period: float) -> Array:
    """The gaps in which a driver that keeps strict time has lost a state, or a few."""
    is_long = gaps > LOST_SLOW_PERIODS * period
    if not is_long.any():
        return is_long
    beats = gaps / period
    is_strict = np.mean(np.abs(beats - beats.round()) < ON_THE_BEAT) > 0.9
    # After a state that was only late, the next one is early.
    is_made_up = np.r_[beats[1:] < 0.5, False]
    return is_long & is_strict & ~is_made_up


def _is_plausible(times: Array, shortest_period: float) -> bool:
    gaps = np.diff(times)
    usual = gaps[gaps <= LONGEST_PERIOD]
    return bool(2 * len(usual) > len(gaps) and usual.mean() >= shortest_period)


def _was_received_live(track: Track) -> bool:
    if not _is_plausible(track.received, SHORTEST_RECEIVED_PERIOD):
        return False
    period = mean_period(track.received)
    steps = np.abs(unwrapped(np.diff(track.angles, axis=0))).max(axis=1)
    is_too_fast = np.median(steps) > FASTEST_JOINT * period / SECOND
    return period >= SHORTEST_RECEIVED_PERIOD and not is_too_fast
