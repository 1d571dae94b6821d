"""robomimic's HDF5 layout, which Isaac Lab's files and ours have too: a group for each demo."""

from collections.abc import Iterator
from dataclasses import dataclass

import h5py

from arm_core.datasets.cameras import Cameras, take_cameras, with_pictures
from arm_core.datasets.checks.assembly import assemble, in_natural_order
from arm_core.datasets.checks.failures import check_headroom
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.datasets.storage.array_roles import intervention_flag, note_unused, observed_tables
from arm_core.datasets.storage.hdf5 import (
    arrays_in,
    below,
    member_names,
    member_paths,
    read_flag,
    read_optional,
    read_table,
)
from arm_core.datasets.storage.hdf5_pictures import camera_arrays, foreign_pictures, without_cameras
from arm_core.support.errors import InputError, naming, suggestion

KEYS = ("actions", "success", "rewards", "dones")
DEMOS_BETWEEN_CHECKS = 16  # of the free memory


@dataclass(frozen=True)
class DemoKeys:
    """What to read of a demo. Finding that out takes longer than reading it."""

    fields: list[str]
    has_next: bool
    intervention_flag: str | None
    cameras: dict[str, str]  # the path of each one's array


def read_robomimic(
    file: h5py.File, mask: str | None, notes: Notes, cameras: Cameras
) -> Iterator[Episode]:
    keys_by_members: dict[tuple[bytes, ...], DemoKeys] = {}
    is_first = True
    for name, demo in demo_groups(file, mask, notes):
        members = demo_members(demo)
        if members not in keys_by_members:
            keys_by_members[members] = _demo_keys(demo, name, notes, cameras)
        episode = _read_demo(demo, name, keys_by_members[members])
        if is_first and mask is None:
            check_claimed_size(file, episode.layout.obs_dim + episode.layout.action_dim)
        is_first = False
        yield episode


def demo_groups(
    file: h5py.File, mask: str | None, notes: Notes
) -> Iterator[tuple[str, h5py.Group]]:
    """The name and the group of each demo, or of each that `mask` names."""
    data = file["data"]
    check_size(episodes=len(data))
    names = in_natural_order(data)
    if mask is not None:
        names = _masked(file, mask, names, notes)
    for number, name in enumerate(names):
        if number % DEMOS_BETWEEN_CHECKS == 0:
            check_headroom()
        demo = data[name]
        if isinstance(demo, h5py.Group):
            yield name, demo
        else:
            notes.leave_out(f"Left out 'data/{name}': it is not a demo's group.")


def demo_members(demo: h5py.Group) -> tuple[bytes, ...]:
    """Demos for which this is equal hold the same arrays. `next_obs` is taken to be like `obs`."""
    observations = demo.get("obs")
    nested = member_paths(observations) if isinstance(observations, h5py.Group) else ()
    return (*member_names(demo), b"/", *nested)


def check_claimed_size(file: h5py.File, values_per_step: int) -> None:
    claimed_values = int(file["data"].attrs.get("total", 0)) * values_per_step
    # A file that was cut down may claim the steps of the whole, but it lacks their bytes.
    if claimed_values <= file.id.get_filesize():
        check_size(values=claimed_values)


def _masked(file: h5py.File, mask: str, names: list[str], notes: Notes) -> list[str]:
    """A mask may name demos that are absent, as it does in a file cut down from a larger one."""
    masks = list(file.get("mask", ()))
    if mask not in masks:
        remedy = suggestion(mask, masks) if masks else "It has none."
        raise InputError(f"has no mask '{mask}'. {remedy}")
    named = set(file["mask"][mask].asstr()[()])
    chosen = [name for name in names if name in named]
    if not chosen:
        raise InputError(f"holds none of the demos that the mask '{mask}' names. Choose another.")
    notes.use(f"The mask '{mask}' takes {len(chosen):,} of {len(names):,} demos.")
    absent = in_natural_order(named.difference(names))
    notes.leave_out_each(absent, f"named by the mask '{mask}', but not in the file")
    return chosen


def _demo_keys(demo: h5py.Group, name: str, notes: Notes, cameras: Cameras) -> DemoKeys:
    if "obs" not in demo:
        raise InputError(
            f"'data/{name}' has no 'obs', like a raw robosuite recording. "
            "Add them with robomimic's dataset_states_to_obs.py."
        )
    if not isinstance(demo["obs"], h5py.Group):
        raise InputError(f"'data/{name}/obs' is one array. Make it a group of named fields.")
    arrays = arrays_in(demo)
    observed = below("obs/", arrays)
    sources = camera_arrays(observed)
    with naming(f"'data/{name}'"):
        chosen = take_cameras(cameras, sources, notes)
    tables = observed_tables(without_cameras(observed, sources), notes)
    fields = [key.removeprefix("obs/") for key in tables]
    flag_key = intervention_flag(arrays, notes)
    note_unused(arrays, [*observed, *below("next_obs/", arrays), *KEYS, flag_key], notes)
    return DemoKeys(fields, "next_obs" in demo, flag_key, chosen)


def _read_demo(demo: h5py.Group, name: str, keys: DemoKeys) -> Episode:
    next_observations = {}
    if keys.has_next:
        for field in keys.fields:
            table = read_optional(demo, f"next_obs/{field}")
            if table is not None:
                next_observations[field] = table
    episode = assemble(
        name,
        {field: read_table(demo, f"obs/{field}") for field in keys.fields},
        read_table(demo, "actions"),
        final=next_observations,
        success=read_optional(demo, "success"),
        outcome=read_flag(demo, "success"),  # Isaac Lab's
        rewards=read_optional(demo, "rewards"),
        intervened=read_optional(demo, keys.intervention_flag),
        teleoperated=True,
    )
    images = {camera: foreign_pictures(demo, key) for camera, key in keys.cameras.items()}
    return with_pictures(episode, images)
