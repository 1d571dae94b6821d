"""Minari's datasets, in HDF5, Arrow or Parquet. They store the final observation too."""

import json
from collections.abc import Iterator
from pathlib import Path

import h5py

from arm_core.datasets.arrow import tables_of
from arm_core.datasets.assembly import Tables, assemble, check_rows, in_natural_order
from arm_core.datasets.episode import Episode
from arm_core.datasets.hdf5 import FieldFinder, read_table
from arm_core.datasets.sizes import check_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

SUCCESS_KEYS = ("infos/is_success", "infos/success")


def read_minari_hdf5(file: h5py.File) -> Iterator[Episode]:
    finder = FieldFinder()
    for name in in_natural_order(file):
        group = file[name]
        wanted = ("observations", "actions", "rewards", *SUCCESS_KEYS)
        keys = [key for key in finder.names(group) if key.startswith(wanted)]
        yield _episode(name, {key: read_table(group, key) for key in keys}, padded=False)


def read_minari_arrow(data: Path) -> Iterator[Episode]:
    from pyarrow import dataset

    metadata = json.loads((data / "metadata.json").read_bytes())
    check_size(episodes=metadata["total_episodes"])
    for number in range(metadata["total_episodes"]):
        files = sorted((data / str(number)).glob("part-*"))
        if not files:
            raise InputError(f"episode {number} is missing. Download or copy the dataset again.")
        table = dataset.dataset(files, format=metadata["data_format"]).to_table()
        tables = {key.replace(".", "/"): values for key, values in tables_of(table).items()}
        yield _episode(f"episode_{number}", tables, padded=True)


def _episode(name: str, tables: Tables, padded: bool) -> Episode:
    if "actions" not in tables:
        raise InputError(f"'{name}' has no 'actions' that are a row of numbers. Flatten them.")
    steps = len(tables["actions"]) - padded
    fields: dict[str, Array] = {
        key.removeprefix("observations/"): check_rows(f"{name}/{key}", table, steps + 1, steps)
        for key, table in tables.items()
        if key.startswith("observations")
    }
    success = next((tables[key][-steps:] for key in SUCCESS_KEYS if key in tables), None)
    return assemble(
        name,
        {field: table[:-1] for field, table in fields.items()},
        tables["actions"][:steps],
        final=fields,
        success=success,
        rewards=tables["rewards"][:steps] if "rewards" in tables else None,
    )
