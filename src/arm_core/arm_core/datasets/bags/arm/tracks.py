"""Joints that are measured together, and which of their states are real."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from arm_core.datasets.bags.conventions import FEWEST_ARM_JOINTS, is_gripper_joint
from arm_core.datasets.bags.files.streams import Stream
from arm_core.datasets.bags.stretches import Stretch
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

WRAP_WITHIN = 0.5  # rad
LEAP = 0.15  # rad between two states, which is 7.5 rad/s at 50 Hz
SPIKE_RETURN = 0.1  # After a spike, the angles come back to within this share of its height.
LEAST_BREAK = 0.05  # rad, by which an arm is ahead of states that have stood still
BREAK_RATIO = 8  # of a break's height to that of any step near it
MOST_SPIKES = 0.01  # of the states, or else two publishers take turns


@dataclass(frozen=True, eq=False)
class Track:
    """Joints that come in the same messages. Each array has a row for each message."""

    topic: str
    joints: tuple[str, ...]
    received: Array
    times: Array  # its stamps, until it is placed on the arm's clock
    angles: Array
    speeds: Array | None

    def __len__(self) -> int:
        return len(self.times)

    def rows(self, chosen: Array) -> Self:
        return replace(
            self,
            received=self.received[chosen],
            times=self.times[chosen],
            angles=self.angles[chosen],
            speeds=None if self.speeds is None else self.speeds[chosen],
        )

    def only(self, joints: Sequence[str]) -> Self:
        """Those of these joints that it has."""
        kept = tuple(name for name in joints if name in self.joints)
        if kept == self.joints:
            return self
        columns = [self.joints.index(name) for name in kept]
        speeds = None if self.speeds is None else self.speeds[:, columns]
        return replace(self, joints=kept, angles=self.angles[:, columns], speeds=speeds)

    def latest_rows(self, times: Array) -> Array:
        """Of the last state at or before each time, or else of the first."""
        return (np.searchsorted(self.times, times, "right") - 1).clip(min=0)

    def angles_between(self, times: Array) -> Array:
        """(times, joints), on a straight line between the states on either side."""
        before = self.latest_rows(times)
        after = np.minimum(before + 1, len(self) - 1)
        gaps = (self.times[after] - self.times[before]).clip(min=1)
        shares = ((times - self.times[before]) / gaps).clip(0, 1).astype(np.float32)
        changes = unwrapped(self.angles[after] - self.angles[before])
        return self.angles[before] + shares[:, None] * changes


def unwrapped(changes: Array) -> Array:
    """In place. No joint makes nearly a whole turn in a step: its driver has wrapped it at ±π."""
    for turn in (2 * np.pi, -2 * np.pi):
        changes[(turn - WRAP_WITHIN < changes) & (changes < turn + WRAP_WITHIN)] -= turn
    return changes


def tracks_of(streams: Sequence[Stream]) -> list[Track]:
    """From one topic's streams. Its messages may name different joints, as two drivers' do."""
    groups: dict[tuple[Stream, ...], list[str]] = {}
    for joint in dict.fromkeys(name for stream in streams for name in stream.joints):
        holders = tuple(stream for stream in streams if joint in stream.joints)
        groups.setdefault(holders, []).append(joint)
    tracks = [_merged(holders, joints) for holders, joints in groups.items()]
    return [track for track in tracks if len(track) > 1]


def _merged(streams: Sequence[Stream], joints: Sequence[str]) -> Track:
    parts = []
    for stream in streams:
        columns = stream.columns
        times = columns["received"], columns["stamp"]
        whole = Track(
            stream.topic, stream.joints, *times, columns["position"], columns.get("velocity")
        )
        parts.append(whole.only(joints))
    if len(parts) == 1:
        return parts[0]
    speeds = [
        np.full_like(part.angles, np.nan) if part.speeds is None else part.speeds for part in parts
    ]
    merged = replace(
        parts[0],
        received=np.concatenate([part.received for part in parts]),
        times=np.concatenate([part.times for part in parts]),
        angles=np.concatenate([part.angles for part in parts]),
        speeds=np.concatenate(speeds),
    )
    return merged.rows(np.argsort(merged.received, kind="stable"))


def real_states(track: Track, least_spike: float) -> tuple[Track, dict[str, int]]:
    """Without the states in which the arm cannot have been, and how many of each kind."""
    dropped = {}
    for what, find in (
        ("hold NaN", _not_finite),
        ("are zeros that the arm cannot have reached", _false_zeros),
        ("leap away and back", partial(_spikes, least=least_spike)),
    ):
        wrong = find(track)
        if not wrong.any():
            continue
        if (~wrong).sum() < 2:
            raise InputError(f"the states on {track.topic} {what}. Record the arm again.")
        dropped[what] = int(wrong.sum())
        track = track.rows(~wrong)
    return track, dropped


def leaps(angles: Array, least: float = LEAP) -> Array:
    """The rows from which some joint leaps to the next row."""
    changes = np.diff(angles, axis=0)
    rows = np.unique(np.flatnonzero(np.abs(changes) > least) // angles.shape[1])
    return rows[(np.abs(unwrapped(changes[rows])) > least).any(axis=1)]


def breaks(track: Track, rows: Array, period: float, near: int) -> list[Stretch]:
    """Where the arm was put elsewhere, or its driver repeated an old state and then caught up.

    `rows` are the leaps to look at. Each is compared with the `near` steps on either side.
    """
    if len(track.joints) < FEWEST_ARM_JOINTS or len(track) < 3:
        return []
    last_row = len(track) - 2
    following = _heights(track, np.where(rows < last_row, rows + 1, rows - 1), period)
    heights = _heights(track, rows, period)
    stands_out = heights > np.maximum(BREAK_RATIO * following, LEAST_BREAK)

    found = []
    for row, height in zip(rows[stands_out], heights[stands_out], strict=True):
        nearby = np.r_[max(row - near, 0) : row, row + 1 : min(row + near, last_row) + 1]
        usual = _heights(track, nearby, period).max(initial=0)
        # Where nothing moves nearby, the states are those of a mock that jumps to each target.
        if not 0 < BREAK_RATIO * usual < height:
            continue
        last_new = row
        while last_new > 0 and (track.angles[last_new - 1] == track.angles[row]).all():
            last_new -= 1
        if last_new < row or height > LEAP:
            found.append(Stretch(int(track.times[last_new]), int(track.times[row + 1])))
    return found


def _heights(track: Track, rows: Array, period: float) -> Array:
    """In rad a period, the second largest change from each row. The largest may be a gripper's."""
    changes = np.abs(unwrapped(track.angles[rows + 1] - track.angles[rows]))
    periods = (track.times[rows + 1] - track.times[rows]) / period
    return np.sort(changes, axis=1)[:, -2] / periods.clip(min=1)


def _not_finite(track: Track) -> Array:
    finite = np.isfinite(track.angles)
    return np.zeros(len(track), bool) if finite.all() else ~finite.all(axis=1)


def _arm_angles(track: Track) -> Array:
    """A gripper is left out, since it may shut to exactly zero, and between two states."""
    return track.only([name for name in track.joints if not is_gripper_joint(name)]).angles


def _false_zeros(track: Track) -> Array:
    """A driver that has lost its arm publishes zeros. An arm may also be at zero, but got there."""
    angles = _arm_angles(track)
    zeros = angles == 0
    if not zeros.any():
        return np.zeros(len(track), bool)
    live = ~zeros.all(axis=0)
    if not live.any():
        return np.full(len(track), angles.shape[1] >= FEWEST_ARM_JOINTS)
    angles = angles[:, live]
    zeros = zeros[:, live]
    suspect = zeros.sum(axis=1) >= min(FEWEST_ARM_JOINTS, angles.shape[1])

    # Runs of states with the same joints at zero. A run is false if one leaps to it or from it.
    borders = np.flatnonzero((zeros[1:] != zeros[:-1]).any(axis=1))
    leapt = np.abs(angles[borders + 1] - angles[borders]) > LEAP
    is_false = np.zeros(len(borders) + 1, bool)
    is_false[:-1] |= (leapt & zeros[borders]).any(axis=1)
    is_false[1:] |= (leapt & zeros[borders + 1]).any(axis=1)
    return suspect & is_false[np.searchsorted(borders, np.arange(len(track)))]


def _spikes(track: Track, least: float) -> Array:
    wrong = np.zeros(len(track), bool)
    angles = _arm_angles(track)
    if angles.shape[1] < FEWEST_ARM_JOINTS:
        return wrong
    before = leaps(angles[:-1], least)
    heights = np.abs(unwrapped(angles[before + 1] - angles[before])).max(axis=1)
    misses = np.abs(unwrapped(angles[before + 2] - angles[before])).max(axis=1)
    # A small one may be an arm that turns back sharply, which was as fast just before.
    approaches = np.abs(unwrapped(angles[before] - angles[(before - 1).clip(min=0)])).max(axis=1)
    is_sudden = (heights > LEAP) | (approaches < heights / 2)
    spikes = before[is_sudden & (misses < SPIKE_RETURN * heights)] + 1
    if len(spikes) > max(MOST_SPIKES * len(track), 2):
        raise InputError(
            f"{track.topic} leaps back and forth between two poses, as if it had two publishers. "
            "Choose another with --state-topic, or record it with one."
        )
    wrong[spikes] = True
    return wrong
