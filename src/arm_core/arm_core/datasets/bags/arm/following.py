"""Whether an arm follows some targets, which shows whose they are and when they held."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.bags.arm.commands import LONGEST_PERIOD, Commands, Meaning
from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.arm.tracks import unwrapped
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.stretches import Stretch
from arm_core.support.arrays import Array

LAGS = (np.linspace(0, 1, 21) * SECOND).astype(np.int64)  # by which an arm may be behind
SAMPLES = 200
NAMED_MISS = 0.3  # rad. Targets that name their joints are doubted only if they are far off.
UNNAMED_MISS = 0.1  # rad
FINGER_MISS = 0.25  # of the stroke that is commanded
FINGER_SCALE = 5  # Targets that are so many times larger than a finger are in other units.
OPPOSED = -0.5  # the correlation of a finger with targets that count the other way round
DRIFT = 0.05  # rad, by which an arm moves away from a target that no longer holds it


def misses(
    commands: Commands, states: ArmStates, joints: Sequence[str], share: float = 0.5
) -> Array:
    """(columns, joints): how near each joint is to each column, for this share of the time."""
    rows = np.unique(np.linspace(0, len(commands) - 1, SAMPLES).astype(int))
    targets = commands.values[rows, :, None]
    by_lag = []
    for lag in LAGS:
        angles = states.angles(joints, commands.times[rows] + lag)
        by_lag.append(np.quantile(np.abs(unwrapped(targets - angles[:, None])), share, axis=0))
    return np.min(by_lag, axis=0)


def is_followed(commands: Commands, states: ArmStates) -> bool:
    joints = [name for name in commands.joints if name in states.arm_joints]
    own = replace(commands, values=commands.columns(joints))
    return bool(np.diagonal(misses(own, states, joints)).max() < NAMED_MISS)


def named_by_values(commands: Commands, states: ArmStates) -> Commands | None:
    """An array as the targets of the joints that follow its columns, if some do."""
    joints = states.joints
    if commands.meaning not in (Meaning.POSITION, Meaning.UNKNOWN) or commands.width > len(joints):
        return None
    # A row that is only repeated may be stale, and says nothing new about whose it is.
    table = misses(commands.rows(_runs(commands.values)[0]), states, joints)
    columns = np.arange(commands.width)

    # Joints at rest may stand at the same angle, so their own order is tried first.
    orders = [columns + first for first in range(len(joints) - commands.width + 1)]
    order = min(orders, key=lambda order: table[columns, order].sum())
    nearest = table.argmin(axis=1)
    is_nearer = (table[columns, order] - table[columns, nearest]).max() > DRIFT
    if is_nearer and len(set(nearest)) == commands.width:
        order = nearest
    is_arm = [joints[index] in states.arm_joints for index in order]
    if not any(is_arm) or table[columns, order][is_arm].max() > UNNAMED_MISS:
        return None
    named = tuple(joints[index] for index in order)
    return replace(commands, meaning=Meaning.POSITION, joints=named)


def named_by_finger(
    commands: Commands, states: ArmStates, fingers: Sequence[str]
) -> Commands | None:
    """A gripper's array as the targets of the finger that follows it best, if one does."""
    if not fingers or commands.meaning not in (Meaning.POSITION, Meaning.UNKNOWN):
        return None
    # An object may keep the fingers from their target for most of the time.
    table = misses(commands, states, fingers, share=0.1) + misses(commands, states, fingers) / 10
    column, finger = np.unravel_index(table.argmin(), table.shape)
    values = commands.values[:, [column]]
    if table[column, finger] > FINGER_MISS * np.ptp(values):
        return None
    named = replace(commands, meaning=Meaning.POSITION, joints=(fingers[finger],), values=values)
    return None if has_other_units(named, states, fingers[finger]) else named


def has_other_units(commands: Commands, states: ArmStates, finger: str) -> bool:
    """Many grippers take 1 or 255 to close and 0 to open, which would turn the label round."""
    times = states.clock.sample_times(SAMPLES)
    rows = (np.searchsorted(commands.times, times, "right") - 1).clip(min=0)
    targets = commands.columns([finger])[rows, 0]
    positions = states.angles([finger], times)[:, 0]
    if np.ptp(targets) == 0 or np.ptp(positions) == 0:
        return False
    is_too_large = np.abs(targets).max() >= max(1, FINGER_SCALE * np.abs(positions).max())
    return bool(is_too_large or np.corrcoef(targets, positions)[0, 1] < OPPOSED)


def abandoned(targets: Array, positions: Array, stroke: float) -> Array:
    """Which of a finger's steps have a target that it moves away from, as another drives it."""
    starts, ends = _runs(targets[:, None])
    is_long = ends - starts > 1
    found = np.zeros(len(targets), bool)
    for start, end in zip(starts[is_long], ends[is_long], strict=True):
        distances = np.abs(targets[start] - positions[start:end])
        found[start:end] = _retreat(distances) > FINGER_MISS * stroke
    return found


def without_stale_targets(commands: Commands, states: ArmStates) -> Commands:
    """A node may go on repeating its last target while the arm is guided away from it."""
    joints = [name for name in commands.joints if name in states.arm_joints]
    targets = commands.columns(joints)
    starts, ends = _runs(targets)
    is_long = commands.times[ends - 1] - commands.times[starts] > LONGEST_PERIOD

    kept = np.ones(len(commands), bool)
    for start, end in zip(starts[is_long], ends[is_long], strict=True):
        angles = states.angles(joints, commands.times[start:end])
        distances = np.abs(unwrapped(targets[start] - angles)).max(axis=1)
        if _retreat(distances) > DRIFT:
            kept[start + 1 : end] = False
    if len(starts) == 1:  # One goal, however often it is sent.
        kept[1:] = False
    return commands.rows(kept)


def without_idle_rows(array: Commands, states: ArmStates) -> Commands:
    """A node may go on sending zero speeds, or one row, while something else moves the arm."""
    starts, ends = _runs(array.values)
    is_idle = np.full(len(starts), len(starts) == 1)
    if array.meaning == Meaning.VELOCITY:
        is_idle = ~array.values[starts].any(axis=1)
    kept = np.ones(len(array), bool)
    for start, end in zip(starts[is_idle], ends[is_idle], strict=True):
        after_braking = Stretch(int(array.times[start]) + LONGEST_PERIOD, int(array.times[end - 1]))
        if after_braking.length > 0 and states.moving_time([after_braking]):
            kept[start + 1 : end] = False
    return array.rows(kept)


def _runs(values: Array) -> tuple[Array, Array]:
    """The first row of each run of equal rows, and the row after its last."""
    starts = np.flatnonzero(np.r_[True, np.diff(values, axis=0).any(axis=1)])
    return starts, np.r_[starts[1:], len(values)]


def _retreat(distances: Array) -> float:
    """By how much a distance grows again from the least that it had been."""
    return float((distances - np.minimum.accumulate(distances)).max())
