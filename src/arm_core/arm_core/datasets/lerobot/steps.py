"""Gather the steps of a LeRobot dataset from its Parquet files, and put them in order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.lerobot.columns import Columns, choose_columns
from arm_core.datasets.notes import Notes
from arm_core.datasets.storage import arrow
from arm_core.datasets.storage.array_roles import ArrayInfo
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming


@dataclass(frozen=True)
class Steps:
    """All frames, by episode and then by time. Arrays have a row for each."""

    columns: Columns
    tables: dict[str, Array]  # (rows, width) of each of `columns.values`
    episodes: Array  # the number of the frame's episode
    frames: Array  # its place in the episode, which need not start at 0
    timestamps: Array | None
    stored_rows: Array  # where the frame is stored, counting through all of `files`
    files: list[Path]
    pictures: list[str]  # the columns and the videos of encoded pictures


def read_steps(folder: Path, features: Mapping[str, Any], notes: Notes) -> Steps:
    """`features` are those of meta/info.json, which may list more or less than the files hold."""
    schemas = {}
    rows = 0
    for file in sorted(folder.glob("data/**/[!.]*.parquet")):
        with naming(file.relative_to(folder)):
            schema, file_rows = arrow.parquet_contents(file)
        if file_rows:
            schemas[file] = schema
            rows += file_rows
    if not schemas:
        raise InputError("has no Parquet files of steps under data/. Download the dataset again.")

    arrays, pictures = _describe_columns(folder, schemas, features, notes)
    columns = choose_columns(arrays, notes)
    width = 0
    for name in (*columns.observations, *columns.actions):
        width += math.prod(features.get(name, {}).get("shape") or arrays[name].shape[1:])
    check_size(values=rows * width)

    parts: list[dict[str, Array]] = []
    for file, schema in schemas.items():
        with naming(file.relative_to(folder)):
            parts.append(_read_file(file, schema, columns, parts[0] if parts else None))
    file_lengths = {
        file: len(part[columns.actions[0]]) for file, part in zip(schemas, parts, strict=True)
    }
    tables = {}
    for name in list(parts[0]):
        pieces = [part.pop(name) for part in parts if name in part]
        # Of the columns that give the order, any that all files have will do.
        if len(pieces) == len(parts):
            tables[name] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return _in_order(columns, tables, file_lengths, pictures)


def _describe_columns(
    folder: Path, schemas: Mapping[Path, pyarrow.Schema], features: Mapping[str, Any], notes: Notes
) -> tuple[dict[str, ArrayInfo], list[str]]:
    """Every column that any file holds but for encoded pictures, and the names of those."""
    pictures = [name for name, kind in features.items() if kind.get("dtype") in ("image", "video")]
    arrays: dict[str, ArrayInfo] = {}
    seen = set(pictures)
    for file, schema in schemas.items():
        new_names = [name for name in schema.names if name not in seen]
        seen.update(new_names)
        pictures += [name for name in new_names if _is_encoded_picture(schema.field(name).type)]
        new_names = [name for name in new_names if name not in pictures]
        if new_names:
            with naming(file.relative_to(folder)):
                first_row = arrow.without_structs(arrow.read_first_row(file, new_names))
            for name in first_row.column_names:
                arrays[name] = arrow.describe(first_row[name])
    absent = [name for name in features if name not in seen]
    notes.leave_out_each(absent, "listed in meta/info.json, but in no Parquet file")
    listed_first = [name for name in features if name in arrays]
    return {name: arrays[name] for name in (*listed_first, *arrays)}, pictures


def _is_encoded_picture(kind: pyarrow.DataType) -> bool:
    return pyarrow.types.is_struct(kind) and kind.get_field_index("bytes") >= 0


def _read_file(
    file: Path, schema: pyarrow.Schema, columns: Columns, first: Mapping[str, Array] | None
) -> dict[str, Array]:
    """One file's tables, which must be as wide as those of the `first` file."""
    wanted = [*columns.values, *columns.order]
    # A dotted name is a column's own, or that of a member of a struct.
    stored = [field.name for field in schema if field.name in wanted or _holds_any(field, wanted)]
    table = arrow.without_structs(arrow.read_parquet(file, stored))
    present = set(table.column_names)
    tables = {name: arrow.numbers_of(name, table[name]) for name in wanted if name in present}
    for name in columns.values:
        if name not in tables:
            raise InputError(f"has no '{name}', which other files have. Keep them apart.")
        if first and tables[name].shape[1] != first[name].shape[1]:
            raise InputError(
                f"its '{name}' has {tables[name].shape[1]} values, and that of other files "
                f"{first[name].shape[1]}. Keep them apart."
            )
    return tables


def _holds_any(field: pyarrow.Field, names: list[str]) -> bool:
    is_struct = pyarrow.types.is_struct(field.type)
    return is_struct and any(name.startswith(f"{field.name}.") for name in names)


def _in_order(
    columns: Columns, tables: dict[str, Array], file_lengths: dict[Path, int], pictures: list[str]
) -> Steps:
    order = {name: tables.pop(name)[:, 0] for name in columns.order if name in tables}
    for name in ("episode_index", "frame_index", "index"):
        if name in order:
            if not np.isfinite(order[name]).all():
                raise InputError(f"'{name}' has rows without values. Export the demos again.")
            order[name] = order[name].astype(np.int64)
    if "frame_index" in order and "index" in order and not order["frame_index"].any():
        del order["frame_index"]  # A converter has only filled it with zeros.
    timestamps = order.get("timestamp")
    episodes = order.get("episode_index")
    if episodes is None:
        episodes = _number_episodes(
            order.get("frame_index", timestamps), list(file_lengths.values())
        )

    frames = order.get("frame_index", order.get("index"))
    row_numbers = np.arange(len(episodes))
    within_episode = frames if frames is not None else timestamps
    rows = np.lexsort((row_numbers if within_episode is None else within_episode, episodes))
    if not np.array_equal(rows, row_numbers):
        tables = {name: table[rows] for name, table in tables.items()}
    return Steps(
        columns,
        tables,
        episodes[rows],
        row_numbers if frames is None else frames[rows],
        None if timestamps is None else timestamps[rows],
        rows,
        list(file_lengths),
        pictures,
    )


def _number_episodes(clock: Array | None, file_lengths: list[int]) -> Array:
    """Without `episode_index`, an episode begins with each file and wherever `clock` restarts."""
    begins = np.zeros(sum(file_lengths), bool)
    begins[np.cumsum(file_lengths)[:-1]] = True
    if clock is not None:
        begins[1:] |= clock[1:] < clock[:-1]
    return np.cumsum(begins)
