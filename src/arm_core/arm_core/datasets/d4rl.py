"""D4RL's layout: flat arrays of steps, with flags where episodes end."""

from itertools import pairwise

import h5py
import numpy as np

from arm_core.datasets.assembly import as_column, check_rows
from arm_core.datasets.episode import Episode
from arm_core.datasets.hdf5 import read_optional, read_table
from arm_core.datasets.sizes import check_size
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError

TIME_LIMIT = 1000  # steps; early files do not mark where it struck


def read_d4rl(file: h5py.File) -> list[Episode]:
    check_size(values=sum(getattr(file.get(k), "size", 0) for k in ("observations", "actions")))
    actions = read_table(file, "actions")
    steps = len(actions)
    observations = check_rows("observations", read_table(file, "observations"), steps, steps)
    if (after := read_optional(file, "next_observations")) is not None:
        check_rows("next_observations", after, steps, steps)
    rewards, terminals, timeouts = (
        as_column(key, read_optional(file, key), steps)
        for key in ("rewards", "terminals", "timeouts")
    )
    flags = [flag for flag in (terminals, timeouts) if flag is not None]
    if not flags:
        raise InputError(
            "has neither 'terminals' nor 'timeouts', so its episodes cannot be told apart. "
            "Add one that is true at each episode's last step."
        )
    cuts = sorted({0, steps} | {int(row) + 1 for flag in flags for row in np.flatnonzero(flag)})
    if timeouts is None:
        cuts = [cut for a, b in pairwise(cuts) for cut in range(a, b, TIME_LIMIT)] + [steps]
    check_size(episodes=len(cuts) - 1)
    layout = Layout.from_widths(observations.shape[1], actions.shape[1])
    return [
        Episode(
            layout,
            observations[start:end],
            actions[start:end],
            final_observation=None if after is None else after[end - 1].copy(),
            rewards=None if rewards is None else rewards[start:end],
            name=f"episode_{number}",
        )
        for number, (start, end) in enumerate(pairwise(cuts))
    ]
