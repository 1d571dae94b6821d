"""The rate of a LeRobot dataset, and where frames are missing from its episodes.

A recorder that cannot keep up still writes the `fps` that it was asked for. Its timestamps are
what it measured, so they decide.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from arm_core.datasets.notes import Notes, listing
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

RATE_TOLERANCE = 0.05  # a measured rate that is this close to `fps` confirms it
OTHER_RATE = 1.2  # an episode that is so many times faster or slower is not of the dataset's rate
HOLE_PERIODS = 1.75  # one missing frame makes a step of two periods, and jitter makes less
FEWEST_TO_MEASURE = 8  # steps of one episode
FEWEST_JOINTS = 3
LEAP_RATIO = 8  # to the largest steps that the arm really makes
TIME_UNITS = (1.0, 1e-3, 1e-6, 1e-9)  # s


@dataclass(frozen=True)
class Stretch:
    """Consecutive frames of one episode, as rows of the dataset."""

    name: str
    rows: slice
    ends_episode: bool
    cautions: tuple[str, ...]


class Timing:
    """`bounds` are each episode's first row, and then the number of rows. Rows are in order."""

    def __init__(
        self,
        fps: float | None,
        bounds: Array,
        frames: Array,
        timestamps: Array | None,
        notes: Notes,
    ) -> None:
        self._bounds = bounds
        self._frames = frames
        self._notes = notes
        self._is_step = np.ones(max(len(frames) - 1, 0), bool)
        self._is_step[bounds[1:-1] - 1] = False

        # From each row to the next. A dataset that was thinned out skips frames regularly.
        self._frame_steps = np.diff(frames)
        self._stride = _usual(self._frame_steps[self._is_step]) or 1.0
        self._intervals = self._measured_intervals(timestamps, fps)
        if self._intervals is None:
            self._period = self._stride / fps if fps else None
        else:
            self._period = _usual(self._intervals[self._is_step])
            self._fill_untimed(self._intervals, self._period)
        self.rate = self._choose_rate(fps)
        """In Hz, or None if the dataset gives neither `fps` nor timestamps."""

    def stretches(self, names: Sequence[str], is_lost: Array) -> list[Stretch]:
        """The episodes of these names, cut at their holes and without the rows that are lost."""
        stretches = []
        other_rate = []
        with_holes = []
        for name, (start, end) in zip(names, pairwise(self._bounds.tolist()), strict=True):
            steps = slice(start, end - 1)
            if (self._frame_steps[steps] == 0).any():
                raise InputError(f"'{name}' repeats frames. Remove the files that are doubled.")
            is_hole = self._frame_steps[steps] > self._stride
            is_hole |= is_lost[steps] != is_lost[start + 1 : end]
            if self._intervals is not None and self._period:
                intervals = self._intervals[steps]
                period = self._own_period(intervals)
                if period is None:
                    other_rate.append(name)
                    continue
                is_hole |= ~((intervals >= 0) & (intervals < HOLE_PERIODS * period))
            cuts = np.flatnonzero(is_hole) + start + 1
            if cuts.size:
                with_holes.append(name)
            stretches += _cut(name, start, end, cuts, is_lost)
        if with_holes:
            self._notes.leave_out(
                f"Frames are missing in {listing(with_holes)}. No step spans such a hole: "
                "the episode is cut there into parts."
            )
        reason = f"their timestamps are not at the {self.rate or 0:g} Hz of the other episodes"
        self._notes.leave_out_each(other_rate, reason)
        return stretches

    def _episode_steps(self) -> list[slice]:
        return [slice(start, end - 1) for start, end in pairwise(self._bounds.tolist())]

    def _fill_untimed(self, intervals: Array, period: float) -> None:
        """An episode whose timestamps were never set is taken to be at the others' rate."""
        for steps in self._episode_steps():
            if not intervals[steps].any():
                intervals[steps] = period

    def _own_period(self, intervals: Array) -> float | None:
        """That of one episode in s, or None if it is not the dataset's."""
        assert self._period
        period = _usual(intervals) if len(intervals) >= FEWEST_TO_MEASURE else self._period
        return period if self._period / OTHER_RATE < period < self._period * OTHER_RATE else None

    def _measured_intervals(self, timestamps: Array | None, fps: float | None) -> Array | None:
        """The seconds from each row to the next, or None if the timestamps do not tell."""
        if timestamps is None or not self._is_step.any():
            return None
        intervals = np.diff(timestamps.astype(np.float64))
        usual = _usual(intervals[self._is_step])
        counts_frames = fps != 1 and np.array_equal(timestamps, self._frames)
        # float32 cannot tell apart the frames of a clock that has been running for long.
        # A few wild stamps make only holes.
        latest = np.quantile(np.abs(np.nan_to_num(timestamps)), 0.98, method="lower")
        resolution = np.spacing(latest)
        is_coarse = timestamps.dtype.kind == "f" and resolution > usual / 4
        if not usual > 0 or counts_frames or is_coarse:
            self._notes.leave_out("Left out 'timestamp': it does not give the frames' times.")
            return None
        if fps is None:
            return intervals
        # Some converters store milliseconds or nanoseconds.
        unit = min(TIME_UNITS, key=lambda seconds: abs(np.log(usual * seconds * fps)))
        return intervals * unit

    def _choose_rate(self, fps: float | None) -> float | None:
        if not self._period:
            return fps
        period = self._period
        if self._intervals is not None:
            # The median is robust to holes, but a mean is not misled by uneven jitter.
            by_episode = [self._intervals[steps] for steps in self._episode_steps()]
            kept = [intervals for intervals in by_episode if self._own_period(intervals)]
            intervals = np.concatenate(kept or by_episode)
            period = intervals[(intervals >= 0) & (intervals < HOLE_PERIODS * period)].mean()
        measured = float(f"{1 / period:.4g}")
        if fps is None:
            return measured
        if abs(measured / fps - 1) <= RATE_TOLERANCE:
            return fps
        self._notes.leave_out(
            f"Left out the fps of {fps:g} in meta/info.json: going by their timestamps or numbers, "
            f"the frames are at {measured:g} Hz, which is taken instead."
        )
        return measured


def _cut(name: str, start: int, end: int, cuts: Array, is_lost: Array) -> list[Stretch]:
    parts = [part for part in pairwise([start, *cuts.tolist(), end]) if not is_lost[part[0]]]
    if parts == [(start, end)]:
        return [Stretch(name, slice(start, end), ends_episode=True, cautions=())]
    caution = "It is a part of an episode that was cut where frames are missing."
    return [
        Stretch(f"{name}/part_{number}", slice(first, last), last == end, (caution,))
        for number, (first, last) in enumerate(parts, start=1)
    ]


def false_zeros(states: Array, episodes: Array) -> Array:
    """The rows in which a driver gave zeros, which the arm leaps to or from, for its state."""
    is_zero = ~states.any(axis=1)
    is_step = np.diff(episodes) == 0
    is_real_step = is_step & ~is_zero[:-1] & ~is_zero[1:]
    if not is_zero.any() or not is_real_step.any() or states.shape[1] < FEWEST_JOINTS:
        return np.zeros(len(states), bool)
    # The middle column's change, since a gripper alone may leap at any time.
    changes = np.median(np.abs(np.diff(states.astype(np.float32), axis=0)), axis=1)
    usual = np.quantile(changes[is_real_step], 0.99)
    leaps = np.flatnonzero(is_step & ~is_real_step & (changes > LEAP_RATIO * usual) & (usual > 0))
    runs = np.r_[0, np.cumsum(~is_step | (is_zero[:-1] != is_zero[1:]))]
    return is_zero & np.isin(runs, np.r_[runs[leaps], runs[leaps + 1]])


def _usual(values: Array) -> float:
    """The lower median, or 0 of no values. NaNs count as the largest."""
    if not values.size:
        return 0.0
    middle = (values.size - 1) // 2
    return float(np.partition(values, middle)[middle])
