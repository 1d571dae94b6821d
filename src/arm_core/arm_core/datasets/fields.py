"""Choose an episode's observation fields, and put them in a task's order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout, mismatches
from arm_core.support.errors import InputError, suggestion


def select_fields(episodes: Sequence[Episode], names: Sequence[str]) -> list[Episode]:
    layout = episodes[0].layout
    for name in names:
        if name not in layout.columns:
            raise InputError(f"has no field '{name}'. {suggestion(name, layout.columns)}")
    if len(set(names)) < len(names):
        raise InputError("a field is asked for twice. Name each once.")
    if list(names) == list(layout.columns):
        return list(episodes)
    columns = np.r_[tuple(layout.columns[name] for name in names)]
    chosen = replace(layout, fields=tuple(map(layout.field, names)))
    return [
        replace(
            episode,
            layout=chosen,
            observations=episode.observations[:, columns],
            final_observation=None if final is None else final[columns],
        )
        for episode in episodes
        for final in [episode.final_observation]
    ]


def for_task(
    episodes: Sequence[Episode], task: str, layout: Layout, in_order: bool = False
) -> list[Episode]:
    """The episodes in the task's layout.

    Fields are matched by name. Those of other names are taken by width, if there is only one
    or the user has put them `in_order`.
    """
    found = episodes[0].layout
    by_name = found.columns.keys() >= layout.columns.keys() and not in_order
    if by_name:
        episodes = select_fields(episodes, list(layout.columns))
    compared = episodes[0].layout
    if not (by_name or compared.action_kind):
        compared = replace(compared, fields=(Field.vector("obs", compared.obs_dim),))
    if wrong := mismatches(compared, layout):
        raise InputError(f"does not fit {task}: {'; '.join(wrong)}. Give demos of {task}.")
    if not (by_name or in_order or len(found.fields) == 1):
        raise InputError(
            f"its fields ({', '.join(found.columns)}) are not those of {task}. Give their order "
            f"with `trgail convert --task {task} --fields ...`."
        )
    # A task's file may have moved.
    if (recorded := episodes[0].task) and Path(recorded).name != Path(task).name:
        raise InputError(f"holds demos of {recorded}, not {task}. Use --task {recorded}.")
    return [replace(episode, layout=layout, task=task) for episode in episodes]
