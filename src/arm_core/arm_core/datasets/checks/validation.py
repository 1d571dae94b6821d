"""What episodes must be like to form a dataset. Readers and writers ask the same."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.checks.assembly import as_table
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.pictures.limits import check_picture_size
from arm_core.spaces.layout import Layout, mismatches
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming


def check_alike(episodes: Sequence[Episode]) -> None:
    """Refuse episodes of different layouts or tasks."""
    first = episodes[0]
    for index, other in enumerate(episodes):
        if other.layout == first.layout and other.task == first.task:
            continue
        differences = mismatches(other.layout, first.layout)
        if other.task != first.task:
            differences.append(f"task is {other.task or 'unknown'}, not {first.task or 'unknown'}")
        if other.layout.cameras != first.layout.cameras:
            differences.append(f"cameras are {_cameras(other)}, not {_cameras(first)}")
        detail = f": its {differences[0]}" if differences else ""
        raise InputError(
            f"{_label(other, index)} has other fields, actions, rate or task than "
            f"{_label(first, 0)}{detail}. Keep them apart."
        )


def check_fields(episode: Episode) -> None:
    """Refuse values that their field's kind does not allow."""
    layout = episode.layout
    for name, columns in layout.columns.items():
        rules = layout.field(name).rules
        problem = rules.problem(episode.observations[:, columns])
        if problem is None and episode.final_observation is not None:
            problem = rules.problem(episode.final_observation[columns])
        if problem:
            raise InputError(f"'{name}' {problem}. Correct it, or remove that episode.")


def storable(episodes: Sequence[Episode]) -> list[Episode]:
    """The episodes with the types that files store. Refuses what could not be read back."""
    if len(episodes) == 0:
        raise InputError("there are no episodes to write. Give at least one.")
    check_alike(episodes)
    layout = episodes[0].layout
    _check_layout(layout)
    steps = sum(len(episode) for episode in episodes)
    cameras = layout.cameras
    values = steps * (layout.obs_dim + layout.action_dim)
    check_size(len(episodes), values, cameras=len(cameras), pictures=steps * len(cameras))
    for camera in cameras:
        check_picture_size(*camera.shape[:2])
    converted = []
    for index, episode in enumerate(episodes):
        with naming(_label(episode, index)):
            converted.append(_storable_episode(episode))
    return converted


def _label(episode: Episode, index: int) -> str:
    return f"'{episode.name}'" if episode.name else f"episode {index}"


def _cameras(episode: Episode) -> str:
    cameras = episode.layout.cameras
    return ", ".join(f"{one.name} ({one.shape[1]}×{one.shape[0]})" for one in cameras) or "none"


def _check_layout(layout: Layout) -> None:
    names = [field.name for field in layout.fields]
    for name in names:
        # A slash nests a field in a group, which cannot be a field too.
        is_group = any(other.startswith(f"{name}/") for other in names)
        is_path = "\0" not in name and not {"", "."}.intersection(name.split("/"))
        if names.count(name) > 1 or is_group or not is_path:
            raise InputError(f"a field cannot be stored as {name!r}. Give it a name of its own.")
    if layout.action_dim < 1 or any(0 in field.shape for field in layout.fields):
        raise InputError("the layout has a field or an action with no values. Leave it out.")
    if layout.rate is not None and not 0 < layout.rate < math.inf:
        raise InputError(f"the layout's rate is {layout.rate} Hz. Give a positive one, or None.")
    try:
        Layout.from_json(layout.to_json())
    except TypeError as error:
        raise InputError(f"the layout cannot be stored ({error}). Use plain numbers.") from error


def _storable_episode(episode: Episode) -> Episode:
    layout = episode.layout
    steps = len(episode)
    if steps == 0:
        raise InputError("has no steps. Leave it out.")
    if episode.outcome not in (True, False, None):
        raise InputError(f"its outcome is {episode.outcome!r}. Give True, False or None.")
    if not isinstance(episode.name, str) or "\0" in episode.name:
        raise InputError("its name cannot be stored. Give plain text.")
    cameras = [field.name for field in layout.cameras]
    if set(episode.images) != set(cameras):
        raise InputError(
            f"has pictures of {list(episode.images)}, and its layout has the images {cameras}. "
            "Make them agree."
        )
    for name, pictures in episode.images.items():
        if len(pictures) != steps:
            raise InputError(f"has {len(pictures)} pictures of '{name}'. Give {steps}, one a step.")
        shape = layout.field(name).shape
        if pictures.shape[1:] != shape or getattr(pictures, "dtype", np.uint8) != np.uint8:
            picture = pictures[0]
            raise InputError(
                f"a picture of '{name}' is {picture.dtype} of shape {picture.shape}. "
                f"Give uint8 of shape {shape}, as the layout says."
            )

    final = episode.final_observation
    if final is not None:
        final = _numbers("final_observation", final, (layout.obs_dim,))
    converted = replace(
        episode,
        observations=_numbers("observations", episode.observations, (steps, layout.obs_dim)),
        actions=_numbers("actions", episode.actions, (steps, layout.action_dim)),
        final_observation=final,
        success=_flags("success", episode.success, steps),
        intervened=_flags("intervened", episode.intervened, steps),
        rewards=_column("rewards", episode.rewards, steps),
        outcome=None if episode.outcome is None else bool(episode.outcome),
        teleoperated=bool(episode.teleoperated),
    )
    check_fields(converted)
    return converted


def _numbers(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    values = np.asarray(values)
    if values.shape != shape or values.dtype.kind not in "fiub":
        raise InputError(
            f"'{name}' is {values.dtype} of shape {values.shape}, and its layout needs numbers "
            f"of shape {shape}. Make them agree."
        )
    return as_table(name, values).reshape(shape)


def _column(name: str, values: Array | None, steps: int) -> Array | None:
    if values is None:
        return None
    if np.shape(values) == (steps, 1):
        values = np.ravel(values)
    return _numbers(name, values, (steps,))


def _flags(name: str, values: Array | None, steps: int) -> Array | None:
    column = _column(name, values, steps)
    return None if column is None else column.astype(bool)
