"""D4RL's layout: flat arrays of steps, with flags where episodes end."""

import math
from itertools import pairwise

import h5py
import numpy as np

from arm_core.datasets.checks.assembly import as_column, check_rows
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.datasets.storage.array_roles import intervention_flag, note_unused
from arm_core.datasets.storage.hdf5 import arrays_in, read_optional, read_table
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

TIME_LIMIT = 1000  # steps; early files do not mark where it struck
KEYS = ("observations", "actions", "next_observations", "rewards", "terminals", "timeouts")


def read_d4rl(file: h5py.File, notes: Notes) -> list[Episode]:
    arrays = arrays_in(file)
    check_size(values=sum(math.prod(arrays[key].shape) for key in KEYS[:2] if key in arrays))
    actions = read_table(file, "actions")
    steps = len(actions)
    observations = read_table(file, "observations")
    check_rows("observations", observations, steps, steps)
    next_observations = read_optional(file, "next_observations")
    if next_observations is not None:
        check_rows("next_observations", next_observations, steps, steps)
    rewards = _read_column(file, "rewards", steps)
    flag_key = intervention_flag(arrays, notes)
    intervened = _read_column(file, flag_key, steps)
    # `metadata` describes the policy that made the file, and holds nothing of the steps.
    per_step = [key for key in arrays if not key.startswith("metadata/")]
    note_unused(per_step, [*KEYS, flag_key], notes)

    layout = Layout.from_widths(observations.shape[1], actions.shape[1])
    episodes = []
    for number, (start, end) in enumerate(pairwise(_episode_bounds(file, steps))):
        episode = Episode(
            layout,
            observations[start:end],
            actions[start:end],
            None if next_observations is None else next_observations[end - 1].copy(),
            rewards=None if rewards is None else rewards[start:end],
            name=f"episode_{number}",
            intervened=None if intervened is None else intervened[start:end] > 0,
        )
        episodes.append(episode)
    return episodes


def _read_column(file: h5py.File, key: str | None, steps: int) -> Array | None:
    return as_column(str(key), read_optional(file, key), steps)


def _episode_bounds(file: h5py.File, steps: int) -> list[int]:
    """The first row of each episode, and then the number of rows."""
    terminals = _read_column(file, "terminals", steps)
    timeouts = _read_column(file, "timeouts", steps)
    if terminals is None and timeouts is None:
        raise InputError(
            "has neither 'terminals' nor 'timeouts', so its episodes cannot be told apart. "
            "Add one that is true at each episode's last step."
        )
    bounds = {0, steps}
    for flags in (terminals, timeouts):
        if flags is not None:
            bounds.update((np.flatnonzero(flags) + 1).tolist())
    if timeouts is None:
        for start, end in pairwise(sorted(bounds)):
            bounds.update(range(start, end, TIME_LIMIT))
    check_size(episodes=len(bounds) - 1)
    return sorted(bounds)
