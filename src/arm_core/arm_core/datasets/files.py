"""Read one HDF5 file, whichever tool has written it."""

from collections.abc import Iterator
from pathlib import Path

import h5py

from arm_core.datasets.cameras import Cameras, with_chosen_cameras
from arm_core.datasets.checks.failures import check_has_content
from arm_core.datasets.episode import Episode
from arm_core.datasets.native.reading import is_native, read_native
from arm_core.datasets.notes import Notes
from arm_core.datasets.other_tools.aloha import is_aloha, read_aloha
from arm_core.datasets.other_tools.d4rl import read_d4rl
from arm_core.datasets.other_tools.minari import is_minari, read_minari_hdf5
from arm_core.datasets.other_tools.robomimic import read_robomimic
from arm_core.datasets.storage.hdf5 import open_hdf5
from arm_core.support.errors import InputError

FORMATS = "Give trgail, D4RL, robomimic, Minari, LeRobot or ALOHA demos, or a rosbag."


def read_file(path: Path, mask: str | None, notes: Notes, cameras: Cameras) -> Iterator[Episode]:
    check_has_content(path)
    if path.suffix == ".parquet":
        raise InputError("is one part of a dataset. Give the dataset's folder.")
    if not h5py.is_hdf5(path):
        raise InputError(f"not an HDF5 file. {FORMATS}")
    with open_hdf5(path) as file:
        if is_native(file):
            for episode in read_native(file, mask, notes):
                yield with_chosen_cameras(episode, cameras, notes)
            return
        if "data" in file and isinstance(file["data"], h5py.Group):
            yield from read_robomimic(file, mask, notes, cameras)
            return
        refuse_mask(mask)
        if is_minari(file):
            refuse_cameras(cameras, "Minari")
            yield from read_minari_hdf5(file, notes)
        elif is_aloha(file):
            yield read_aloha(file, path.stem, notes, cameras)
        else:
            refuse_cameras(cameras, "D4RL")
            yield from read_d4rl(file, notes)


def source_of(path: Path) -> str:
    """Where a file of ours says that its episodes came from. Other files do not say."""
    with open_hdf5(path) as file:
        return str(file["data"].attrs.get("source", "")) if is_native(file) else ""


def refuse_cameras(cameras: Cameras, tool: str) -> None:
    if cameras:
        raise InputError(f"is {tool}'s, whose pictures are not read. Leave out --cameras.")


def refuse_mask(mask: str | None) -> None:
    if mask is not None:
        raise InputError("has no masks, which only robomimic's files do. Leave out --mask.")
