"""robomimic's HDF5 layout. Ours is the same, with a version and a `Layout` added."""

import json
from dataclasses import replace

import h5py

from arm_core.config_files import suggestion
from arm_core.datasets.assembly import assemble, in_natural_order
from arm_core.datasets.hdf5 import field_names, read_optional, read_table
from arm_core.episode import Episode
from arm_core.errors import InputError
from arm_core.layout import Layout

FORMAT_VERSION = 1


def read_robomimic(file: h5py.File, mask: str | None) -> list[Episode]:
    data = file["data"]
    names = [name for name in in_natural_order(data) if data.get(name, getclass=True) is h5py.Group]
    if mask is not None:
        names = _masked(file, mask, names)
    version = data.attrs.get("trgail_format_version")
    if version is None:
        return [_read_foreign(data[name], name) for name in names]
    if version > FORMAT_VERSION:
        raise InputError("was written by a newer trgail. Upgrade trgail to read it.")
    layout = Layout.from_json(data.attrs["layout"])
    task = json.loads(data.attrs["env_args"])["env_name"] or None
    return [
        replace(_read_ours(data[name], name, layout), layout=layout, task=task) for name in names
    ]


def _masked(file: h5py.File, mask: str, names: list[str]) -> list[str]:
    """A mask may name demos that are absent, as it does in a file cut down from a larger one."""
    masks = list(file.get("mask", ()))
    if mask not in masks:
        remedy = suggestion(mask, masks) if masks else "It has none."
        raise InputError(f"has no mask '{mask}'. {remedy}")
    chosen = set(file["mask"][mask].asstr()[()])
    if not chosen.intersection(names):
        raise InputError(f"holds none of the demos that the mask '{mask}' names. Choose another.")
    return [name for name in names if name in chosen]


def _read_foreign(demo: h5py.Group, name: str) -> Episode:
    if "obs" not in demo:
        raise InputError(
            f"'data/{name}' has no 'obs', like a raw robosuite recording. "
            "Add them with robomimic's dataset_states_to_obs.py."
        )
    outcome = demo.attrs.get("success")  # Isaac Lab's
    episode = _read(demo, name, field_names(demo["obs"]), "next_obs" in demo, outcome)
    return replace(episode, teleoperated=True)


def _read_ours(demo: h5py.Group, name: str, layout: Layout) -> Episode:
    attributes = demo.attrs
    has_final, outcome = attributes["has_final_observation"], attributes.get("outcome")
    episode = _read(demo, attributes.get("name", name), list(layout.columns), has_final, outcome)
    if (episode.layout.fields, episode.layout.action_dim) != (layout.fields, layout.action_dim):
        raise InputError(f"'data/{name}' has other widths than the file's layout. Export it again.")
    return replace(episode, teleoperated=True) if "teleoperated" in attributes else episode


def _read(
    demo: h5py.Group, name: str, fields: list[str], has_final: bool, outcome: object
) -> Episode:
    after = {f: read_optional(demo, f"next_obs/{f}") for f in fields} if has_final else {}
    return assemble(
        name,
        {field: read_table(demo, f"obs/{field}") for field in fields},
        read_table(demo, "actions"),
        final={field: table for field, table in after.items() if table is not None},
        success=read_optional(demo, "success"),
        outcome=None if outcome is None else bool(outcome),
        rewards=read_optional(demo, "rewards"),
    )
