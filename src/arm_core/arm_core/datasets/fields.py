"""Choose an episode's observation fields, and put them in a task's order."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.checks.validation import check_fields
from arm_core.datasets.episode import Episode
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout, mismatches
from arm_core.support.errors import InputError, suggestion
from arm_core.support.lookup import suits_task


def select_fields(episodes: Sequence[Episode], names: Sequence[str]) -> list[Episode]:
    """The episodes with only these fields, in this order."""
    layout = episodes[0].layout
    present = [field.name for field in layout.fields]
    for name in names:
        if name not in present:
            raise InputError(f"has no field '{name}'. {suggestion(name, present)}")
    if len(set(names)) < len(names):
        raise InputError("a field is asked for twice. Name each once.")
    if list(names) == present:
        return list(episodes)

    chosen = replace(layout, fields=tuple(layout.field(name) for name in names))
    columns: list[int] = []
    for name in chosen.columns:
        columns += range(layout.obs_dim)[layout.columns[name]]
    indices = np.array(columns, int)
    selected = []
    for episode in episodes:
        final = episode.final_observation
        selected.append(
            replace(
                episode,
                layout=chosen,
                observations=episode.observations[:, indices],
                final_observation=None if final is None else final[indices],
                images={field.name: episode.images[field.name] for field in chosen.cameras},
            )
        )
    return selected


def for_task(
    episodes: Sequence[Episode], task: str, layout: Layout, in_order: bool = False
) -> list[Episode]:
    """The episodes in the task's layout.

    Fields are matched by name. Those of other names are taken by width, if there is only one
    or the user has put them `in_order`.
    """
    found = episodes[0].layout
    cameras = layout.cameras
    by_name = found.columns.keys() >= layout.columns.keys() and not in_order
    row_fields = layout.columns if by_name else found.columns
    episodes = select_fields(episodes, [*row_fields, *(camera.name for camera in cameras)])

    compared = episodes[0].layout
    if not (by_name or compared.action_kind):
        # Another tool's names for its fields say nothing, so only the whole width is compared.
        compared = replace(compared, fields=(Field.vector("obs", compared.obs_dim),))
    differences = mismatches(compared, layout)
    for camera in cameras:
        if found.field(camera.name) != camera:
            differences.append(f"'{camera.name}' is not an image of shape {camera.shape}")
    if differences:
        raise InputError(f"does not fit {task}: {'; '.join(differences)}. Give demos of {task}.")
    if not (by_name or in_order or len(found.columns) == 1):
        raise InputError(
            f"its fields ({', '.join(found.columns)}) are not those of {task}. Give their order "
            f"with `trgail convert --task {task} --fields ...`."
        )
    recorded = episodes[0].task
    if recorded and not suits_task(recorded, task):
        remedy = f"Use --task {shlex.quote(recorded)}."
        raise InputError(f"holds demos of {recorded}, not {task}. {remedy}")
    fitted = [replace(episode, layout=layout, task=task) for episode in episodes]
    if layout.oriented:
        for episode in fitted:
            check_fields(episode)
    return fitted
