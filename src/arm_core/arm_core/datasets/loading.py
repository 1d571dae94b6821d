"""Read demonstrations, whatever format the file or folder turns out to have."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arm_core.datasets.bags.files.finding import find_bags
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.cameras import Cameras
from arm_core.datasets.checks.failures import explaining_failures
from arm_core.datasets.checks.sizes import within_limits
from arm_core.datasets.checks.validation import check_alike
from arm_core.datasets.episode import Episode, digest
from arm_core.datasets.files import read_file, refuse_cameras, refuse_mask
from arm_core.datasets.folders import read_bags, read_folder, refuse_bag_options
from arm_core.datasets.lerobot import INFO
from arm_core.datasets.notes import Notes
from arm_core.datasets.other_tools.minari import read_minari_arrow
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import user_path

__all__ = ["digest", "load_episodes"]


def load_episodes(
    path: str | os.PathLike[str],
    mask: str | None = None,
    bag: BagOptions | None = None,
    notes: Notes | None = None,
    cameras: Cameras = None,
) -> list[Episode]:
    """Every episode, or those of a robomimic file's `mask`. All have one layout and one task.

    `notes` is told what was used, and what was left out and why. `cameras` are those whose
    pictures the episodes get. By default, trgail's own recordings give all and others give none.
    """
    path = user_path(path)
    notes = notes or Notes()
    options = bag or BagOptions()
    if cameras is not None:
        options = replace(options, cameras=(cameras,) if isinstance(cameras, str) else cameras)
    with naming(path), explaining_failures():
        episodes = within_limits(_read(path, mask, options, notes), notes)
        if not episodes:
            raise InputError("holds no episodes. Record at least one.")
        check_alike(episodes)
    return episodes


def _read(path: Path, mask: str | None, options: BagOptions, notes: Notes) -> Iterable[Episode]:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError("no such file. Check the path.") from None
    if path.is_dir():
        return _read_directory(path, mask, options, notes)
    if not path.is_file():
        raise InputError("is neither a file nor a folder. Save the demos to a file first.")
    bags = find_bags(path)
    if bags:
        refuse_mask(mask)
        return read_bags(bags, options, notes)
    refuse_bag_options(options)
    return read_file(path, mask, notes, options.cameras)


def _read_directory(
    path: Path, mask: str | None, options: BagOptions, notes: Notes
) -> Iterable[Episode]:
    bags = find_bags(path)
    dataset = _dataset_in(path, mask, notes, options.cameras)
    if dataset is None:
        return read_folder(path, bags, mask, options, notes)
    refuse_bag_options(options)
    notes.leave_out_each(bags, "bags in the folder of a LeRobot or Minari dataset are not read")
    return dataset


def _dataset_in(
    folder: Path, mask: str | None, notes: Notes, cameras: Cameras
) -> Iterable[Episode] | None:
    """The episodes of a folder that is one dataset of LeRobot's or Minari's."""
    if (folder / INFO).is_file():
        from arm_core.datasets.lerobot.reading import read_lerobot  # slow to import

        refuse_mask(mask)
        return read_lerobot(folder, notes, cameras)
    for data in (folder / "data", folder):
        if (data / "main_data.hdf5").is_file():
            return _read_named(data / "main_data.hdf5", mask, notes, cameras)
        if (data / "metadata.json").is_file() and (data / "0").is_dir():
            refuse_mask(mask)
            refuse_cameras(cameras, "Minari")
            return read_minari_arrow(data, notes)
    if any(folder.glob("data/*/*.parquet")):
        raise InputError(f"has Parquet files but no {INFO}. Copy the dataset's meta folder too.")
    return None


def _read_named(file: Path, mask: str | None, notes: Notes, cameras: Cameras) -> Iterable[Episode]:
    with naming(file.name):
        yield from read_file(file, mask, notes, cameras)
