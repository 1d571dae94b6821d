"""Write our dataset file, which robomimic can read too."""

import json
import os
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

from arm_core.datasets.episode import Episode
from arm_core.datasets.robomimic import FORMAT_VERSION
from arm_core.support.arrays import Array
from arm_core.support.atomic_files import replacing
from arm_core.support.errors import InputError
from arm_core.support.lookup import user_path

GYM_ENV_TYPE = 2  # robomimic's EnvType.GYM_TYPE
CHUNK_ROWS = 8192


def check_new_file(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: already exists. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder. Make it, or choose another.")


def save_episodes(
    path: str | os.PathLike[str], episodes: Sequence[Episode], source: str = ""
) -> None:
    """Write episodes of one layout to a new file. `source` says where they came from."""
    check_new_file(path := user_path(path))
    env_args = {"env_name": episodes[0].task or "", "type": GYM_ENV_TYPE, "env_kwargs": {}}
    with replacing(path) as scratch, h5py.File(scratch, "w", libver="v110") as file:
        data = file.create_group("data")
        data.attrs.update(
            trgail_format_version=FORMAT_VERSION,
            layout=episodes[0].layout.to_json(),
            source=source,
            total=sum(map(len, episodes)),
            env_args=json.dumps(env_args),
        )
        for index, episode in enumerate(episodes):
            _write_episode(data.create_group(f"demo_{index}"), episode)


def _write_episode(demo: h5py.Group, episode: Episode) -> None:
    final = episode.final_observation
    demo.attrs.update(num_samples=len(episode), has_final_observation=final is not None)
    if episode.name:
        demo.attrs["name"] = episode.name
    if episode.teleoperated:
        demo.attrs["teleoperated"] = True
    if episode.outcome is not None:
        demo.attrs["outcome"] = episode.outcome
    # robomimic expects a row of next_obs for every step, so an unknown last one is a repeat.
    last = episode.observations[-1] if final is None else final
    after = np.vstack([episode.observations[1:], last])
    columns = {
        "actions": episode.actions,
        "dones": np.arange(len(episode)) == len(episode) - 1,
        "success": episode.success,
        "rewards": episode.rewards,
    }
    for group, observations in (("obs", episode.observations), ("next_obs", after)):
        columns |= {f"{group}/{name}": v for name, v in episode.layout.split(observations).items()}
    for key, values in columns.items():
        if values is not None:
            _write_array(demo, key, np.ascontiguousarray(values))


def _write_array(group: h5py.Group, key: str, values: Array) -> None:
    """h5py's low level, with what the episodes share made once, is several times as fast."""
    kind, space, storage = _description(values.shape, values.dtype)
    dataset = h5d.create(group.id, key.encode(), kind, space, storage, _with_parents())
    dataset.write(h5s.ALL, h5s.ALL, values, kind)


@lru_cache
def _description(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, Any, Any]:
    storage = h5p.create(h5p.DATASET_CREATE)
    storage.set_chunk((min(shape[0], CHUNK_ROWS), *shape[1:]))
    storage.set_fletcher32()
    storage.set_obj_track_times(False)
    return h5t.py_create(dtype, logical=True), h5s.create_simple(shape), storage


@cache
def _with_parents() -> Any:
    link = h5p.create(h5p.LINK_CREATE)
    link.set_create_intermediate_group(True)
    link.set_char_encoding(h5t.CSET_UTF8)
    return link
