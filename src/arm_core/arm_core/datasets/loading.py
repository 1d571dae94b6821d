"""Read demonstrations, whatever format the file or folder turns out to have."""

import hashlib
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import h5py

from arm_core.datasets.assembly import in_natural_order
from arm_core.datasets.bags.finding import HDF5_SUFFIXES, find_bags
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.d4rl import read_d4rl
from arm_core.datasets.episode import Episode
from arm_core.datasets.lerobot import read_lerobot
from arm_core.datasets.minari import read_minari_arrow, read_minari_hdf5
from arm_core.datasets.notes import Notes
from arm_core.datasets.robomimic import read_robomimic
from arm_core.datasets.sizes import check_size, within_limits
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import user_path

FORMATS = "Give trgail, D4RL, robomimic, Minari or LeRobot demos, or a rosbag."


def load_episodes(
    path: str | os.PathLike[str],
    mask: str | None = None,
    bag: BagOptions | None = None,
    notes: Notes | None = None,
) -> list[Episode]:
    """Every episode, or those of a robomimic file's `mask`. All have one layout."""
    path = user_path(path)
    with _reading(path):
        bag = bag or BagOptions()
        if bags := find_bags(path):
            _refuse_mask(mask)
            found: Iterable[Episode] = _read_bags(bags, bag, notes or Notes())
        elif path.exists() and (bag.joints or bag.split or bag.cuts):
            raise InputError("is not a rosbag. Leave out --joints, --split and --cuts.")
        else:
            found = _read(path, mask)
        episodes = within_limits(found)
        if not episodes:
            raise InputError("holds no episodes. Record at least one.")
        first = episodes[0]
        for other in episodes:
            if (other.layout, other.task) != (first.layout, first.task):
                raise InputError(
                    f"'{other.name}' has other fields, actions, rate or task than "
                    f"'{first.name}'. Keep them apart."
                )
    return episodes


def digest(episodes: Sequence[Episode]) -> str:
    """Names the content of demos, wherever their file may move."""
    hashed = hashlib.sha256()
    for episode in episodes:
        hashed.update(episode.observations.tobytes() + episode.actions.tobytes())
    return hashed.hexdigest()[:32]


@contextmanager
def _reading(source: object) -> Iterator[None]:
    try:
        with naming(source):
            yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{source}: permission denied. Make it readable.") from error
    except (OSError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        # h5py and pyarrow raise each of these for damage, depending on where it lies.
        raise InputError(f"{source}: cut short or damaged. Copy or record it again.") from error


def _read_bags(bags: dict[str, list[Path]], options: BagOptions, notes: Notes) -> Iterator[Episode]:
    from arm_core.datasets.bags.reading import read_bag  # its libraries are slow to import

    if len(bags) == 1:
        yield from read_bag(next(iter(bags.values())), options, notes)
        return
    if options.cuts:
        raise InputError(f"holds {len(bags)} bags, and --cuts is for one. Give that one.")
    rate = None
    for name, files in bags.items():
        with _reading(name):
            for episode in read_bag(files, options, notes):
                # The rate of a foreign bag is measured, so it differs a little from the first's.
                layout, rate = episode.layout, rate or episode.layout.rate
                if math.isclose(layout.rate or 0, rate or 0, rel_tol=0.05):
                    layout = replace(layout, rate=rate)
                yield replace(episode, name=f"{name}/{episode.name}", layout=layout)


def _read(path: Path, mask: str | None) -> Iterable[Episode]:
    if not path.exists():
        raise InputError("no such file. Check the path.")
    if not path.is_dir():
        return _read_file(path, mask)
    if (path / "meta/info.json").is_file():
        _refuse_mask(mask)
        return [replace(episode, teleoperated=True) for episode in read_lerobot(path)]
    for data in (path / "data", path):
        if (data / "main_data.hdf5").is_file():
            return _read_file(data / "main_data.hdf5", mask)
        if (data / "metadata.json").is_file() and (data / "0").is_dir():
            _refuse_mask(mask)
            return read_minari_arrow(data)
    return _read_each_file(path, mask)


def _read_each_file(folder: Path, mask: str | None) -> Iterator[Episode]:
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in HDF5_SUFFIXES]
    if not files:
        raise InputError(f"is a folder with no demos in it. {FORMATS}")
    for name in in_natural_order(file.name for file in files):
        with _reading(name):
            for episode in _read_file(folder / name, mask):
                yield replace(episode, name=f"{name}/{episode.name}")


def _read_file(path: Path, mask: str | None) -> Iterator[Episode]:
    if path.stat().st_size == 0:
        raise InputError("the file is empty. Copy or record it again.")
    if path.suffix == ".parquet":
        raise InputError("is one part of a dataset. Give the dataset's folder.")
    if not h5py.is_hdf5(path):
        raise InputError(f"not an HDF5 file. {FORMATS}")
    with h5py.File(path, "r") as file:
        if isinstance(file.get("data"), h5py.Group):
            yield from read_robomimic(file, mask)
            return
        _refuse_mask(mask)
        check_size(episodes=len(file))
        is_minari = len(file) and all(name.startswith("episode_") for name in file)
        yield from read_minari_hdf5(file) if is_minari else read_d4rl(file)


def _refuse_mask(mask: str | None) -> None:
    if mask is not None:
        raise InputError("has no masks, which only robomimic's files do. Leave out --mask.")
