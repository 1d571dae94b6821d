"""Write a LeRobot v3 dataset. Pictures are stored as PNG, which loses nothing, or as video."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from PIL import Image
from pyarrow import parquet

from arm_core.datasets.checks.failures import check_headroom
from arm_core.datasets.episode import Episode
from arm_core.datasets.lerobot import ACTION, CAMERA_PREFIX, FILES_IN_A_CHUNK, INFO, STATE
from arm_core.datasets.lerobot.extras import success_column, write_extras
from arm_core.datasets.lerobot.statistics import column_statistics, picture_statistics
from arm_core.datasets.lerobot.video_writing import (
    VIDEO_MEGABYTES,
    VIDEO_PATH,
    video_feature,
    write_videos,
)
from arm_core.datasets.notes import Notes
from arm_core.spaces.arm_interface import DEFAULT_RATE
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import GRIPPER, Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
ROWS_WITH_PICTURES = 32  # in one row group of a Parquet file, which is read whole
FILE_MEGABYTES = 100
PICTURE_TYPE = pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})


@dataclass(frozen=True)
class Place:
    """Where an episode was written."""

    chunk_index: int
    file_index: int

    @property
    def file(self) -> str:
        return DATA_PATH.format(chunk_index=self.chunk_index, file_index=self.file_index)


def write_lerobot(folder: Path, episodes: Sequence[Episode], notes: Notes, as_video: bool) -> None:
    """Write `storable` episodes into an empty folder."""
    layout = episodes[0].layout
    if not layout.columns or any("/" in field.name for field in layout.cameras):
        raise InputError(
            "LeRobot needs a state, and cameras with no '/' in their names. Write trgail's format."
        )
    fps = _fps(layout, notes)
    columns = _columns(episodes, fps, notes)
    bounds = np.cumsum([0, *(len(episode) for episode in episodes)]).tolist()
    places = list(
        _write_steps(folder, episodes, columns, bounds, () if as_video else layout.cameras)
    )
    features = _features(layout, columns)
    video_places: dict[str, list[float]] = {}
    for camera in layout.cameras if as_video else ():
        video_places |= write_videos(folder, episodes, camera, fps)
        features[CAMERA_PREFIX + camera.name] |= video_feature(camera, fps)

    (folder / "meta/episodes/chunk-000").mkdir(parents=True)
    task = episodes[0].task or "unknown"
    _write_tasks(folder / "meta/tasks.parquet", task)
    _write_episode_list(
        folder / "meta/episodes/chunk-000/file-000.parquet", task, bounds, places, video_places
    )
    statistics = {name: column_statistics(values) for name, values in columns.items()}
    for field in layout.cameras:
        statistics[CAMERA_PREFIX + field.name] = picture_statistics(episodes, field)
    (folder / "meta/stats.json").write_text(json.dumps(statistics, indent=4))
    info = {
        "codebase_version": "v3.0",
        "robot_type": None,
        "total_episodes": len(episodes),
        "total_frames": bounds[-1],
        "total_tasks": 1,
        "chunks_size": FILES_IN_A_CHUNK,
        "data_files_size_in_mb": FILE_MEGABYTES,
        "video_files_size_in_mb": VIDEO_MEGABYTES,
        "fps": fps,
        "splits": {"train": f"0:{len(episodes)}"},
        "data_path": DATA_PATH,
        "video_path": VIDEO_PATH if video_places else None,
        "features": features,
    }
    (folder / INFO).write_text(json.dumps(info, indent=4))
    write_extras(folder, episodes, fps)


def _fps(layout: Layout, notes: Notes) -> float:
    rate = layout.rate
    if rate is None:
        rate = DEFAULT_RATE
        notes.use(f"LeRobot needs a rate, and these demos give none. Its fps says {rate:g}.")
    return int(rate) if float(rate).is_integer() else rate


def _columns(episodes: Sequence[Episode], fps: float, notes: Notes) -> dict[str, Array]:
    """The numbers of all steps: (steps, width), or (steps,) where there is one a step."""
    columns = {
        STATE: np.concatenate([episode.observations for episode in episodes]),
        ACTION: np.concatenate([episode.actions for episode in episodes]),
    }
    successes = []
    for episode in episodes:
        is_known = episode.success is not None or episode.outcome is not None
        successes.append(success_column(episode) if is_known else None)
    optional = {
        "next.success": (bool, successes),
        "next.reward": (np.float32, [episode.rewards for episode in episodes]),
        "intervention": (bool, [episode.intervened for episode in episodes]),
    }
    for name, (dtype, parts) in optional.items():
        unknown = sum(part is None for part in parts)
        if unknown == len(episodes):
            continue
        if unknown:
            notes.use(f"LeRobot has no 'unknown', so '{name}' is 0 in {unknown:,} of the episodes.")
        filled = []
        for episode, part in zip(episodes, parts, strict=True):
            filled.append(np.zeros(len(episode), dtype) if part is None else part)
        columns[name] = np.concatenate(filled)

    lengths = [len(episode) for episode in episodes]
    frames = np.concatenate([np.arange(length) for length in lengths])
    columns["timestamp"] = (frames / fps).astype(np.float32)
    columns["frame_index"] = frames
    columns["episode_index"] = np.repeat(np.arange(len(episodes)), lengths)
    columns["index"] = np.arange(len(frames))
    columns["task_index"] = np.zeros_like(frames)
    return columns


def _write_steps(
    folder: Path,
    episodes: Sequence[Episode],
    columns: dict[str, Array],
    bounds: list[int],
    cameras: Sequence[Field],
) -> Iterator[Place]:
    """Write the data files, with whole episodes in each. Yields each episode's place."""
    table = pyarrow.table({name: _arrow_column(values) for name, values in columns.items()})
    schema = table.schema
    for field in cameras:
        schema = schema.append(pyarrow.field(CAMERA_PREFIX + field.name, PICTURE_TYPE))

    number = 0
    file_number = 0
    while number < len(episodes):
        chunk_index, file_index = divmod(file_number, FILES_IN_A_CHUNK)
        path = folder / Place(chunk_index, file_index).file
        path.parent.mkdir(parents=True, exist_ok=True)
        first_row = bounds[number]
        written_bytes = 0
        check_headroom()
        with parquet.ParquetWriter(path, schema) as writer:
            while number < len(episodes) and written_bytes < FILE_MEGABYTES * 2**20:
                yield Place(chunk_index, file_index)
                rows = table[bounds[number] : bounds[number + 1]]
                written_bytes += table.nbytes * len(rows) // len(table)
                if cameras:
                    for group in _with_pictures(rows, episodes[number], cameras):
                        writer.write_table(group)
                        written_bytes += group.nbytes
                number += 1
            if not cameras:
                writer.write_table(table[first_row : bounds[number]])
        file_number += 1


def _arrow_column(values: Array) -> pyarrow.Array:
    # LeRobot stores a feature of one value as a number, and not as a list of one.
    if values.size == len(values):
        return pyarrow.array(values.ravel())
    return pyarrow.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _with_pictures(
    rows: pyarrow.Table, episode: Episode, cameras: Sequence[Field]
) -> Iterator[pyarrow.Table]:
    """An episode's row groups."""
    for start in range(0, len(episode), ROWS_WITH_PICTURES):
        group = rows[start : start + ROWS_WITH_PICTURES]
        for field in cameras:
            pictures = episode.images[field.name][start : start + len(group)]
            encoded = [{"bytes": _as_png(picture), "path": None} for picture in pictures]
            column = pyarrow.array(encoded, PICTURE_TYPE)
            group = group.append_column(CAMERA_PREFIX + field.name, column)
        yield group


def _as_png(picture: Array) -> bytes:
    is_grey = picture.shape[2] == 1
    buffer = io.BytesIO()
    Image.fromarray(picture[..., 0] if is_grey else picture).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _write_tasks(path: Path, task: str) -> None:
    """LeRobot reads this with pandas, and expects the task's text as the index."""
    pandas_columns = [
        {"name": "task_index", "pandas_type": "int64", "numpy_type": "int64"},
        {"name": "task", "pandas_type": "unicode", "numpy_type": "object"},
    ]
    described = [
        column | {"field_name": column["name"], "metadata": None} for column in pandas_columns
    ]
    metadata = {"index_columns": ["task"], "column_indexes": [], "columns": described}
    table = pyarrow.table({"task_index": [0], "task": [task]})
    parquet.write_table(table.replace_schema_metadata({"pandas": json.dumps(metadata)}), path)


def _write_episode_list(
    path: Path,
    task: str,
    bounds: list[int],
    places: list[Place],
    video_places: dict[str, list[float]],
) -> None:
    count = len(places)
    table = pyarrow.table({
        "episode_index": np.arange(count),
        "tasks": [[task]] * count,
        "length": np.diff(bounds),
        "data/chunk_index": [place.chunk_index for place in places],
        "data/file_index": [place.file_index for place in places],
        "dataset_from_index": bounds[:-1],
        "dataset_to_index": bounds[1:],
        **video_places,
        "meta/episodes/chunk_index": [0] * count,
        "meta/episodes/file_index": [0] * count,
    })  # fmt: skip
    parquet.write_table(table, path)


def _features(layout: Layout, columns: dict[str, Array]) -> dict[str, dict[str, Any]]:
    names = {STATE: _state_names(layout), ACTION: _action_names(layout)}
    features = {}
    for name, values in columns.items():
        shape = list(values.shape[1:]) or [1]
        features[name] = {"dtype": values.dtype.name, "shape": shape, "names": names.get(name)}
    for field in layout.cameras:
        features[CAMERA_PREFIX + field.name] = {
            "dtype": "image",
            "shape": list(field.shape),
            "names": ["height", "width", "channels"],
        }
    return features


def _state_names(layout: Layout) -> list[str]:
    names = []
    for name, width in layout.widths.items():
        parts: Sequence[object] = range(width)
        if layout.field(name).kind.startswith("joint_") and width == len(layout.joints):
            parts = layout.joints
        elif name in layout.located:
            parts = ("x", "y", "z", "qw", "qx", "qy", "qz")[:width]
        names += [f"{name}.{part}" for part in parts]
    return names


def _action_names(layout: Layout) -> list[str] | None:
    """None for actions whose meaning is not known."""
    parts: Sequence[str] = layout.joints
    if layout.moves_hand:
        parts = ("x", "y", "z", "rx", "ry", "rz")[: layout.action_dim - (GRIPPER in layout.columns)]
    names = [f"{layout.action_kind}.{part}" for part in parts]
    if GRIPPER in layout.columns:
        names.append(GRIPPER)
    return names if layout.action_kind and len(names) == layout.action_dim else None
