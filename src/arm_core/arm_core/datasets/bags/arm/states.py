"""The arm's states on one clock, and the holes in them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.bags.arm.clock import Clock, longest_filled, usual_period
from arm_core.datasets.bags.arm.mimics import find_mimics
from arm_core.datasets.bags.arm.state_choice import StateChoice
from arm_core.datasets.bags.arm.tracks import (
    LEAP,
    LEAST_BREAK,
    Track,
    breaks,
    leaps,
    real_states,
    unwrapped,
)
from arm_core.datasets.bags.conventions import FEWEST_ARM_JOINTS
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.stretches import Hole, Stretch, gaps_in, median_period, without
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

LONGEST_SILENCE = SECOND // 2  # of a pose or a gripper, whose last value holds meanwhile
SILENT_PERIODS = 5
FIRST_FINGER_WAIT = SECOND // 8  # A gripper's first state stands for this long before it too.
FASTEST_JOINT = 20.0  # rad/s
MOVED = 0.03  # rad. A joint that stays within this is at rest.
USED = 0.01  # rad or m, which a joint exceeds in a recording if it takes any part
MOST_TURNED = 4 * np.pi  # rad. Most joints of an arm stay within this.
SAMPLES = 2000


class ArmStates:
    """`holes` cannot be used. `doubts` can, and are said of the episodes that hold them."""

    def __init__(
        self, choice: StateChoice, notes: TopicNotes, is_foreign: bool, fill_holes: bool
    ) -> None:
        self.joints = tuple(choice.joints)
        self.gripper_joints = tuple(choice.gripper_joints)
        if len(self.gripper_joints) == len(self.joints):
            self.gripper_joints = ()
        self.arm_joints = tuple(name for name in self.joints if name not in self.gripper_joints)
        self.holes: list[Hole] = []
        self.doubts: list[Hole] = []
        self._notes = notes
        self.is_foreign = is_foreign
        self._fills_holes = fill_holes

        tracks = [self._cleaned(track) for track in choice.tracks]
        main = max(tracks, key=lambda track: len(track) * len(track.only(self.arm_joints).joints))
        self.clock = Clock(main, is_foreign)
        if self.clock.unstamped:
            notes.leave_out_part(f"{self.clock.unstamped} states", f"no stamp on {main.topic}")
        if not self.clock.is_stamped:
            notes.notes.use(
                f"The stamps on {main.topic} are unusable, so its times of receipt are used."
            )
        if fill_holes:
            filled = f"{main.topic} lost states, which are interpolated"
            self.doubts += [Hole(stretch, filled) for stretch in self.clock.fill_short_holes()]
        for stretch in self.clock.restarts:
            self.holes.append(Hole(stretch, f"the clock of {main.topic} starts again"))

        self.whole = Stretch(int(self.clock.times[0]), int(self.clock.times[-1]))
        self._tracks = [self.clock.track]
        for track in tracks:
            if track is not main:
                self._tracks.append(
                    replace(track, times=self.clock.place(track.received, track.times))
                )
        for track in self._tracks:
            self._find_holes(track)
            arm = set(track.joints) & set(self.arm_joints)
            notes.use(track.topic, "the arm's states" if arm else "the gripper's states")

    def drop_mimics(self) -> None:
        times = self.clock.sample_times(SAMPLES)
        mimics = find_mimics(self.joints, self.gripper_joints, self.angles(self.joints, times))
        for name, leader in mimics.items():
            self._notes.notes.leave_out(f"Left out {name}: it only mimics {leader}.")
        self.joints = tuple(name for name in self.joints if name not in mimics)
        self.arm_joints = tuple(name for name in self.arm_joints if name not in mimics)
        self.gripper_joints = tuple(name for name in self.gripper_joints if name not in mimics)

    def angles(self, joints: Sequence[str], times: Array, interpolate: bool = True) -> Array:
        """(times, joints). Without `interpolate`, the last state at or before each time."""
        table = np.empty((len(times), len(joints)), np.float32)
        for track in self._tracks_of(joints):
            if times is track.times:
                values = track.angles
            elif interpolate:
                values = track.angles_between(times)
            else:
                values = track.angles[track.latest_rows(times)]
            _copy_columns(values, track.joints, table, joints)
        return table

    def speeds(self, joints: Sequence[str], times: Array) -> Array:
        """(times, joints), of the last state at or before each time. NaN where it has none."""
        table = np.full((len(times), len(joints)), np.nan, np.float32)
        for track in self._tracks_of(joints):
            if track.speeds is not None:
                rows = slice(None) if times is track.times else track.latest_rows(times)
                _copy_columns(track.speeds[rows], track.joints, table, joints)
        return table

    def moves_in(self, stretch: Stretch) -> bool:
        times = stretch.first + np.linspace(0, stretch.length, 50).astype(np.int64)
        angles = self.angles(self.arm_joints, times)
        return bool((np.abs(unwrapped(angles - angles[0])) > MOVED).any())

    def moving_time(self, stretches: Sequence[Stretch]) -> int:
        """The length of those parts of these stretches that have states, and in which it moves."""
        parts = [part for stretch in stretches for part in without(stretch, self.holes)]
        return sum(part.length for part in parts if self.moves_in(part))

    @property
    def usable_time(self) -> int:
        return sum(part.length for part in without(self.whole, self.holes))

    def moving_joints(self) -> list[str]:
        """Those of the arm that move at any time."""
        ranges = np.ptp(self.angles(self.arm_joints, self.clock.sample_times(SAMPLES)), axis=0)
        return [name for name, span in zip(self.arm_joints, ranges, strict=True) if span > USED]

    def silences(self, topic: str, times: Array) -> list[Hole]:
        """Where a pose or a gripper is not yet heard, or is no longer heard."""
        longest = LONGEST_SILENCE
        if times[-1] > times[0]:
            longest = max(longest, round(SILENT_PERIODS * median_period(times)))
        gaps = gaps_in(np.r_[times, max(times[-1], self.whole.last)], longest)
        return [
            self.not_yet_heard(topic, times),
            *(Hole(gap, f"{topic} is silent") for gap in gaps),
        ]

    def not_yet_heard(self, topic: str, times: Array) -> Hole:
        first = int(times[0])
        return Hole(Stretch(min(self.whole.first, first) - 1, first), f"{topic} has not begun")

    def _tracks_of(self, joints: Sequence[str]) -> list[Track]:
        return [track for track in self._tracks if not set(joints).isdisjoint(track.joints)]

    def _cleaned(self, track: Track) -> Track:
        if self.is_foreign:
            _check_radians(track.only(self.arm_joints))
        track, dropped = real_states(track, LEAST_BREAK if self.is_foreign else LEAP)
        for what, count in dropped.items():
            self._notes.leave_out_part(f"{count:,} states", f"on {track.topic} they {what}")
        return track

    def _find_holes(self, track: Track) -> None:
        arm = track.only(self.arm_joints)
        if not arm.joints or track.times[-1] == track.times[0]:
            times = track.times
            if self._fills_holes and 0 < times[0] - self.whole.first <= FIRST_FINGER_WAIT:
                times = np.r_[self.whole.first, times]
            self.holes += self.silences(track.topic, times)
            return
        times = np.r_[track.times, max(track.times[-1], self.whole.last)]
        period = self.clock.period if track is self.clock.track else usual_period(track.times)
        self.holes.append(self.not_yet_heard(track.topic, times))
        for gap in gaps_in(times, longest_filled(period)):
            self.holes.append(Hole(gap, f"{track.topic} has no real states"))

        rows = leaps(arm.angles, LEAST_BREAK)
        if self.is_foreign:
            near = round(longest_filled(period) / period)
            for gap in breaks(arm, rows, period, near):
                self.holes.append(Hole(gap, f"the angles on {track.topic} leap"))
        heights = np.abs(unwrapped(arm.angles[rows + 1] - arm.angles[rows])).max(axis=1)
        gaps = times[rows + 1] - times[rows]
        seconds = np.maximum(gaps, period) / SECOND
        too_fast = heights > np.maximum(FASTEST_JOINT * seconds, LEAP)
        for row in rows[too_fast][:SAMPLES]:
            leap = Stretch(int(times[row]), int(times[row + 1]))
            self.doubts.append(Hole(leap, f"the angles on {track.topic} leap"))


def _check_radians(arm: Track) -> None:
    """Some drivers of hobby servos publish degrees or encoder counts."""
    sample = arm.angles[:: 1 + len(arm) // SAMPLES]
    is_beyond = (np.abs(sample) > MOST_TURNED).mean(axis=0) > 0.1
    if is_beyond.sum() >= max(len(arm.joints) / 2, FEWEST_ARM_JOINTS):
        raise InputError(
            f"the angles on {arm.topic} are too large to be radians. Record them in radians."
        )


def _copy_columns(source: Array, names: Sequence[str], table: Array, wanted: Sequence[str]) -> None:
    if tuple(names) == tuple(wanted):
        table[:] = source
        return
    for column, name in enumerate(wanted):
        if name in names:
            table[:, column] = source[:, names.index(name)]
