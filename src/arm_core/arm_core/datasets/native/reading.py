"""Read our dataset file, of this format or of an earlier one."""

import json
from collections.abc import Iterator
from dataclasses import replace

import h5py
import numpy as np

from arm_core.datasets.checks.assembly import as_column, check_rows
from arm_core.datasets.checks.validation import check_fields
from arm_core.datasets.episode import Episode
from arm_core.datasets.native import FORMAT_VERSION, OPTIONAL_COLUMNS, VERSION_ATTRIBUTE
from arm_core.datasets.native.index import is_sealed, read_indexed
from arm_core.datasets.notes import Notes
from arm_core.datasets.other_tools.robomimic import check_claimed_size, demo_groups
from arm_core.datasets.storage.hdf5 import (
    arrays_in,
    member_names,
    read_flag,
    read_table,
    where,
)
from arm_core.datasets.storage.hdf5_pictures import Hdf5Pictures
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming


def is_native(file: h5py.File) -> bool:
    return "data" in file and VERSION_ATTRIBUTE in file["data"].attrs


def read_native(file: h5py.File, mask: str | None, notes: Notes) -> Iterator[Episode]:
    attributes = file["data"].attrs
    version = int(attributes[VERSION_ATTRIBUTE])
    if version > FORMAT_VERSION:
        raise InputError("was written by a newer trgail. Upgrade trgail to read it.")
    layout = Layout.from_json(attributes["layout"], version)
    task = json.loads(attributes["env_args"])["env_name"] or None
    if mask is None:
        check_claimed_size(file, layout.obs_dim + layout.action_dim)

    # A sealed file is byte for byte what was written, and its values were checked then.
    if mask is None and is_sealed(file):
        yield from read_indexed(file, layout, task)
        return
    seen_members = set()
    for name, demo in demo_groups(file, mask, notes):
        # Only the top level is compared, which is quick. A tool adds an observation to every demo.
        members = member_names(demo)
        if members not in seen_members:
            seen_members.add(members)
            _note_added_arrays(demo, layout, notes)
        episode = _read_demo(demo, name, layout, task)
        yield upgrade_format_1(episode) if version == 1 else episode


def upgrade_format_1(episode: Episode) -> Episode:
    """Format 1 has the same arrays. It left an outcome to be told from the last step's success."""
    if episode.outcome is None and episode.success is not None and len(episode):
        return replace(episode, outcome=bool(episode.success[-1]))
    return episode


def _note_added_arrays(demo: h5py.Group, layout: Layout, notes: Notes) -> None:
    """Another tool may have added arrays, which the file's layout does not know."""
    known = ["actions", "dones", *OPTIONAL_COLUMNS]
    for field in layout.fields:
        known += [f"obs/{field.name}", f"next_obs/{field.name}"]
    added = [key for key in arrays_in(demo) if key not in known]
    notes.leave_out_each(added, "not in the layout with which the file was written")


def _read_demo(demo: h5py.Group, name: str, layout: Layout, task: str | None) -> Episode:
    members = member_names(demo)
    actions = _read_rows(demo, "actions", layout.action_dim)
    steps = len(actions)
    observations = np.empty((steps, layout.obs_dim), np.float32)
    for field, columns in layout.columns.items():
        table = _read_rows(demo, f"obs/{field}", layout.widths[field])
        check_rows(f"{name}/obs/{field}", table, steps, steps)
        observations[:, columns] = table

    final_observation = None
    if steps and read_flag(demo, "has_final_observation") and b"next_obs" in members:
        final_observation = np.empty(layout.obs_dim, np.float32)
        for field, columns in layout.columns.items():
            table = _read_rows(demo, f"next_obs/{field}", layout.widths[field])
            check_rows(f"{name}/next_obs/{field}", table, steps, steps)
            final_observation[columns] = table[-1]

    columns_by_name = {}
    for key, dtype in OPTIONAL_COLUMNS.items():
        if key.encode() in members:
            column = as_column(f"{name}/{key}", read_table(demo, key), steps)
            columns_by_name[key] = np.asarray(column, dtype)
    episode = Episode(
        layout,
        observations,
        actions,
        final_observation,
        success=columns_by_name.get("success"),
        outcome=read_flag(demo, "outcome"),
        rewards=columns_by_name.get("rewards"),
        task=task,
        name=_read_text(demo, "name", name),
        teleoperated=bool(read_flag(demo, "teleoperated")),
        images={field.name: _pictures(demo, field, steps) for field in layout.cameras},
        intervened=columns_by_name.get("intervened"),
        cautions=tuple(json.loads(_read_text(demo, "cautions", "[]"))),
    )
    with naming(f"data/{name}"):
        check_fields(episode)
    return episode


def _read_rows(demo: h5py.Group, key: str, width: int) -> Array:
    table = read_table(demo, key)
    if table.shape[1] != width:
        raise InputError(
            f"{where(demo)}'{key}' has {table.shape[1]} columns, and the file's layout says "
            f"{width}. Export it again."
        )
    return table


def _read_text(demo: h5py.Group, attribute: str, default: str) -> str:
    if attribute not in demo.attrs:
        return default
    text = demo.attrs[attribute]
    return text.decode(errors="replace") if isinstance(text, bytes) else str(text)


def _pictures(demo: h5py.Group, field: Field, steps: int) -> Hdf5Pictures:
    key = f"obs/{field.name}"
    shape = (steps, *field.shape)
    if key not in demo or demo[key].shape != shape or demo[key].dtype != np.uint8:
        raise InputError(f"{where(demo)}'{key}' is not uint8 of shape {shape}. Export it again.")
    return Hdf5Pictures(demo[key])
