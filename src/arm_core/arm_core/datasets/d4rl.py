"""D4RL's layout: flat arrays of steps, with flags where episodes end."""

from itertools import pairwise

import h5py
import numpy as np

from arm_core.datasets.columns import read_optional_column, read_table
from arm_core.episode import Episode
from arm_core.errors import InputError
from arm_core.layout import Layout


def read_d4rl(file: h5py.File) -> list[Episode]:
    actions = read_table(file, "actions")
    steps = len(actions)
    observations = read_table(file, "observations", steps)
    after = read_table(file, "next_observations", steps) if "next_observations" in file else None
    rewards = read_optional_column(file, "rewards", steps)
    flags = [read_optional_column(file, key, steps) for key in ("terminals", "timeouts")]
    if all(flag is None for flag in flags):
        raise InputError(
            "has neither 'terminals' nor 'timeouts', so its episodes cannot be told apart. "
            "Add one that is true at each episode's last step."
        )
    ends = {int(row) + 1 for flag in flags if flag is not None for row in np.flatnonzero(flag)}
    layout = Layout.from_widths(observations.shape[1], actions.shape[1])
    return [
        Episode(
            layout,
            observations[start:end],
            actions[start:end],
            final_observation=None if after is None else after[end - 1],
            rewards=None if rewards is None else rewards[start:end],
        )
        for start, end in pairwise(sorted({0, steps} | ends))
    ]
