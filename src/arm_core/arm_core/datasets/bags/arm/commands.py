"""One topic's commands, each placed at the state that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Self

import numpy as np

from arm_core.datasets.bags.arm.clock import Clock
from arm_core.datasets.bags.conventions import is_named, words_of
from arm_core.datasets.bags.files.messages import JOINT_STATE, SECOND, TRAJECTORY
from arm_core.datasets.bags.files.streams import Stream
from arm_core.datasets.bags.stretches import mean_period, median_period
from arm_core.support.arrays import Array
from arm_core.support.topic_names import COMMAND

LONGEST_PERIOD = SECOND // 2  # What comes more seldom is a goal or a plan, and answers no state.
PAUSE_PERIODS = 3
FEWEST_COMMANDS = 4
SERVO_PERIOD = 0.075 * SECOND  # Of trajectories that come faster, only one point ever acts.


class Meaning(Enum):
    POSITION = auto()
    EFFORT = auto()
    VELOCITY = auto()
    UNKNOWN = auto()


MEANING_WORDS = {
    "position": Meaning.POSITION,
    "pos": Meaning.POSITION,
    "effort": Meaning.EFFORT,
    "torque": Meaning.EFFORT,
    "velocity": Meaning.VELOCITY,
    "vel": Meaning.VELOCITY,
}


@dataclass(frozen=True, eq=False)
class Commands:
    """`values` is (commands, columns). An array has no `joints` until they are worked out."""

    topic: str
    meaning: Meaning
    joints: tuple[str, ...]
    times: Array
    values: Array
    is_plan: bool = False
    state_period: float = 0  # No more than one command a state can count.

    def __len__(self) -> int:
        return len(self.times)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_ours(self) -> bool:
        """Our commands carry the stamp of the state that they answer."""
        return is_named(self.topic, COMMAND) and bool(self.joints)

    @property
    def is_stream(self) -> bool:
        """Whether they come steadily enough to be the actions of a control loop."""
        if self.is_plan or len(self) < 2 or self.times[-1] == self.times[0]:
            return False
        is_steady = len(self) >= FEWEST_COMMANDS and median_period(self.times) <= LONGEST_PERIOD
        return self.is_ours or is_steady

    @cached_property
    def period(self) -> float:
        if self.is_ours:
            return median_period(self.times)
        gaps = np.diff(self.times)
        gaps = gaps[gaps <= LONGEST_PERIOD]
        # Each is placed at a state, which makes the gaps uneven, so their median would be off.
        period = mean_period(np.r_[0, gaps.cumsum()])
        # Two that came close together share a state, and then the next state has none.
        return max(period * np.count_nonzero(gaps) / len(gaps), min(period, self.state_period))

    @property
    def longest_gap(self) -> float:
        """After a longer one, the last command no longer explains what the arm does."""
        return max(LONGEST_PERIOD, PAUSE_PERIODS * self.period)

    def rows(self, chosen: Array) -> Self:
        return replace(self, times=self.times[chosen], values=self.values[chosen])

    def columns(self, joints: Sequence[str]) -> Array:
        return self.values[:, [self.joints.index(name) for name in joints]]

    def rows_for(self, times: Array) -> Array:
        """The command of each step between these times, or -1 before the first."""
        # A target is where the period should end, and a torque answers the state at its start.
        rows = np.searchsorted(self.times, times[1:]) - 1
        if self.meaning == Meaning.POSITION:
            return rows
        return np.minimum(np.searchsorted(self.times, times[:-1]), rows)

    def in_force(self, rows: Array, times: Array) -> Array:
        """Whether each of these commands still held at its time."""
        gaps = np.diff(self.times, append=self.times[-1] + round(2 * self.longest_gap))
        lasts = np.where(gaps <= self.longest_gap, gaps, round(self.period))
        return (rows >= 0) & (times < self.times[rows] + lasts[rows].clip(min=1))


def read_commands(streams: Sequence[Stream], clock: Clock) -> Commands | None:
    """From the streams of one topic that name the same joints, or None if they hold no values."""
    stream = max(streams, key=len)
    stamps = None
    if stream.kind == TRAJECTORY:
        commands = _from_trajectories(streams, clock)
    else:
        if stream.kind == JOINT_STATE:
            column = "position" if "position" in stream.columns else "effort"
            meaning = MEANING_WORDS[column]
            if is_named(stream.topic, COMMAND):
                stamps = stream.columns["stamp"]
        else:
            column = "data"
            said = [MEANING_WORDS[word] for word in words_of(stream.topic) if word in MEANING_WORDS]
            meaning = said[-1] if said else Meaning.UNKNOWN
        if column not in stream.columns or not stream.columns[column].size:
            return None
        times = clock.place(stream.columns["received"], stamps)
        commands = Commands(stream.topic, meaning, stream.joints, times, stream.columns[column])
    if commands is None:
        return None
    # To a controller, NaN means that the command before holds on.
    commands = commands.rows(np.isfinite(commands.values).all(axis=1))
    if not len(commands):
        return None
    return replace(commands, times=clock.state_times(commands.times), state_period=clock.period)


def _from_trajectories(streams: Sequence[Stream], clock: Clock) -> Commands | None:
    """Each point is the target from when the one before it is due, until the next message."""
    streams = [stream for stream in streams if "points" in stream.columns]
    if not streams:
        return None
    joints = streams[0].joints
    arrivals = np.sort(np.concatenate([clock.place(s.columns["received"]) for s in streams]))
    period = median_period(arrivals) if arrivals[-1] > arrivals[0] else np.inf

    times = []
    targets = []
    for stream in streams:
        arrived = clock.place(stream.columns["received"])[:, None]
        stamps = stream.columns["stamp"][:, None]
        # A trajectory starts at its stamp, or on arrival if that is zero.
        starts = np.where((stamps != 0) & (np.abs(stamps - arrived) < SECOND), stamps, arrived)
        due = starts + stream.columns["due"]
        is_ahead = due > arrived
        is_ahead[:, -1] = True
        is_first = is_ahead & (is_ahead.cumsum(axis=1) == 1)
        begins = np.where(is_first, arrived, np.roll(due, 1, axis=1))

        following = np.searchsorted(arrivals, arrived, "right")
        replaced = np.r_[arrivals, np.iinfo(np.int64).max][following]
        acts = is_first | (is_ahead & ((begins + due) // 2 < replaced) & (period > SERVO_PERIOD))
        order = [stream.joints.index(name) for name in joints]
        times.append(begins[acts])
        targets.append(stream.columns["points"][acts][:, order])

    commands = Commands(
        streams[0].topic,
        Meaning.POSITION,
        joints,
        np.concatenate(times),
        np.concatenate(targets),
        is_plan=period > LONGEST_PERIOD,
    )
    return commands.rows(np.argsort(commands.times, kind="stable"))
