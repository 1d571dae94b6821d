"""Read demonstrations, whatever format the file turns out to have."""

import os
from pathlib import Path

import h5py

from arm_core.datasets.d4rl import read_d4rl
from arm_core.datasets.robomimic import read_robomimic, save_episodes
from arm_core.episode import Episode
from arm_core.errors import InputError

__all__ = ["load_episodes", "save_episodes"]


def load_episodes(path: str | os.PathLike[str]) -> list[Episode]:
    """Every episode in an HDF5 file of ours or of D4RL's layout, or an `InputError`."""
    path = Path(path).expanduser()
    try:
        episodes = _read(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        # h5py raises each of these for damage, depending on where it lies.
        if isinstance(error, PermissionError):
            raise InputError(f"{path}: permission denied. Make it readable.") from error
        raise InputError(f"{path}: cut short or damaged. Copy or record it again.") from error
    if not episodes:
        raise InputError(f"{path}: holds no episodes. Record at least one.")
    return episodes


def _read(path: Path) -> list[Episode]:
    if not path.exists():
        raise InputError("no such file. Check the path.")
    if path.is_dir():
        raise InputError("is a folder. Give the HDF5 file inside it.")
    if path.stat().st_size == 0:
        raise InputError("the file is empty. Copy or record it again.")
    if not h5py.is_hdf5(path):
        raise InputError("not an HDF5 file. Give demos in trgail's or D4RL's layout.")
    with h5py.File(path, "r") as file:
        return read_robomimic(file) if "data" in file else read_d4rl(file)
