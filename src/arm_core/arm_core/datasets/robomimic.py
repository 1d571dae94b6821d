"""Our dataset file, which is robomimic's HDF5 layout with a version and a `Layout` added."""

import json
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from arm_core.atomic import replacing
from arm_core.datasets.columns import read_optional_column, read_table
from arm_core.episode import Episode
from arm_core.errors import InputError
from arm_core.layout import Layout

FORMAT_VERSION = 1
GYM_ENV_TYPE = 2  # robomimic's EnvType.GYM_TYPE


def read_robomimic(file: h5py.File) -> list[Episode]:
    data = file["data"]
    if "trgail_format_version" not in data.attrs:
        raise InputError("was not written by trgail. Give demos in trgail's or D4RL's layout.")
    if data.attrs["trgail_format_version"] > FORMAT_VERSION:
        raise InputError("was written by a newer trgail. Upgrade trgail to read it.")
    layout = Layout.from_json(data.attrs["layout"])
    task = json.loads(data.attrs["env_args"])["env_name"] or None
    in_order = sorted(data, key=lambda name: (len(name), name))
    episodes = [_read_episode(data[name], layout, task) for name in in_order]
    return [episode for episode in episodes if len(episode)]


def _read_episode(demo: h5py.Group, layout: Layout, task: str | None) -> Episode:
    def read(key: str, width: int, steps: int | None = None) -> np.ndarray:
        table = read_table(demo, key, steps)
        if table.shape[1] != width:
            raise InputError(
                f"'{demo.name[1:]}/{key}' has {table.shape[1]} columns, not the {width} of the "
                "file's layout. Export the demos again."
            )
        return table

    def observations(group: str) -> np.ndarray:
        return layout.join({name: read(f"{group}/{name}", n, steps) for name, n in layout.fields})

    actions = read("actions", layout.action_dim)
    steps = len(actions)
    success = read_optional_column(demo, "success", steps)
    final_is_known = steps and demo.attrs.get("has_final_observation", False)
    return Episode(
        layout,
        observations("obs"),
        actions,
        final_observation=observations("next_obs")[-1].copy() if final_is_known else None,
        success=None if success is None else success.astype(bool),
        outcome=bool(demo.attrs["outcome"]) if "outcome" in demo.attrs else None,
        rewards=read_optional_column(demo, "rewards", steps),
        task=task,
    )


def save_episodes(path: Path, episodes: Sequence[Episode], source: str = "") -> None:
    """Write episodes of one layout to a new file. `source` says where they came from."""
    if path.exists():
        raise InputError(f"{path}: already exists. Choose another name.")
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
            demo.create_dataset(key, data=values, fletcher32=True)
