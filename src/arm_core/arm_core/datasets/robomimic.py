"""robomimic's HDF5 layout. Ours is the same, with a version and a `Layout` added."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import h5py

from arm_core.datasets.assembly import assemble, in_natural_order
from arm_core.datasets.episode import Episode
from arm_core.datasets.hdf5 import FieldFinder, read_flag, read_optional, read_table
from arm_core.datasets.sizes import check_size
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError, suggestion

FORMAT_VERSION = 2


def read_robomimic(file: h5py.File, mask: str | None) -> Iterator[Episode]:
    data = file["data"]
    check_size(episodes=len(data))
    names = in_natural_order(data)
    names = names if mask is None else _masked(file, mask, names)
    read = _reader(data)
    # A file that was cut down may claim the steps of the whole, but it lacks their bytes.
    claimed_steps = 0 if mask else int(data.attrs.get("total", 0))
    for name in names:
        if isinstance(demo := data[name], h5py.Group):
            episode = read(demo, name)
            claimed = claimed_steps * (episode.layout.obs_dim + episode.layout.action_dim)
            if claimed_steps and claimed <= file.id.get_filesize():
                check_size(values=claimed)
            claimed_steps = 0
            yield episode


def _reader(data: h5py.Group) -> Callable[[h5py.Group, str], Episode]:
    version = data.attrs.get("trgail_format_version")
    if version is None:
        return partial(_read_foreign, FieldFinder())
    if version > FORMAT_VERSION:
        raise InputError("was written by a newer trgail. Upgrade trgail to read it.")
    task = json.loads(data.attrs["env_args"])["env_name"] or None
    return partial(_read_ours, Layout.from_json(data.attrs["layout"], version), task)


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


def _read_foreign(finder: FieldFinder, demo: h5py.Group, name: str) -> Episode:
    if "obs" not in demo:
        raise InputError(
            f"'data/{name}' has no 'obs', like a raw robosuite recording. "
            "Add them with robomimic's dataset_states_to_obs.py."
        )
    outcome = read_flag(demo, "success")  # Isaac Lab's
    episode = _read(demo, name, finder.names(demo["obs"]), "next_obs" in demo, outcome)
    return replace(episode, teleoperated=True)


def _read_ours(layout: Layout, task: str | None, demo: h5py.Group, name: str) -> Episode:
    flags = "has_final_observation", "outcome", "teleoperated"
    has_final, outcome, by_hand = (read_flag(demo, flag) for flag in flags)
    own_name = demo.attrs["name"] if "name" in demo.attrs else name  # noqa: SIM401 (get is slower)
    episode = _read(demo, own_name, list(layout.columns), bool(has_final), outcome)
    if (episode.layout.widths, episode.layout.action_dim) != (layout.widths, layout.action_dim):
        raise InputError(f"'data/{name}' has other widths than the file's layout. Export it again.")
    return replace(episode, layout=layout, task=task, teleoperated=bool(by_hand))


def _read(
    demo: h5py.Group, name: str, fields: list[str], has_final: bool, outcome: bool | None
) -> Episode:
    after = {f: read_optional(demo, f"next_obs/{f}") for f in fields} if has_final else {}
    return assemble(
        name,
        {field: read_table(demo, f"obs/{field}") for field in fields},
        read_table(demo, "actions"),
        final={field: table for field, table in after.items() if table is not None},
        success=read_optional(demo, "success"),
        outcome=outcome,
        rewards=read_optional(demo, "rewards"),
    )
