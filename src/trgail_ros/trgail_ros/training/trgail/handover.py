"""Hand a run's demos to the learner node, so that their source is read only once."""

from collections.abc import Sequence
from pathlib import Path

from arm_core.datasets.episode import Episode
from arm_core.datasets.loading import load_episodes
from arm_core.datasets.writing import save_episodes
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError


def leave_demos(folder: RunFolder, episodes: Sequence[Episode]) -> None:
    path = _path(folder)
    path.unlink(missing_ok=True)  # of a job that was killed while it started
    save_episodes(path, episodes)


def take_demos(folder: RunFolder) -> list[Episode]:
    path = _path(folder)
    if not path.exists():
        remedy = "Start this node with `trgail train` or train.launch.py."
        raise InputError(f"{folder.path}: has not been prepared for a learner. {remedy}")
    episodes = load_episodes(path)
    path.unlink()
    return episodes


def _path(folder: RunFolder) -> Path:
    return folder.path / ".demos-for-the-learner.hdf5"
