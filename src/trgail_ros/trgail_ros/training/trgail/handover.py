"""Hand a run's demos to the learner node, so that their source is read only once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arm_core.datasets.episode import Episode
from arm_core.datasets.loading import load_episodes
from arm_core.datasets.picture_views import in_blocks
from arm_core.datasets.writing import save_episodes
from arm_core.runs.folder import RunFolder
from arm_core.spaces.fields import Field
from arm_core.support.errors import InputError
from arm_core.support.scratch_arrays import scratch_array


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
    for camera in episodes[0].layout.cameras:
        episodes = _with_pictures_read(episodes, camera, folder)
    path.unlink()
    return episodes


def _with_pictures_read(episodes: list[Episode], camera: Field, folder: RunFolder) -> list[Episode]:
    """Pictures are otherwise read only when they are needed, and their file is about to go."""
    store = scratch_array((sum(map(len, episodes)), *camera.shape), folder.path)
    read = []
    end = 0
    for episode in episodes:
        for block in in_blocks(episode.images[camera.name]):
            store[end : end + len(block)] = block
            end += len(block)
        pictures = store[end - len(episode) : end]
        read.append(replace(episode, images={**episode.images, camera.name: pictures}))
    return read


def _path(folder: RunFolder) -> Path:
    return folder.path / ".demos-for-the-learner.hdf5"
