"""Minari's datasets, in HDF5, Arrow or Parquet. They store the final observation too."""

from collections.abc import Iterator
from pathlib import Path

import h5py

from arm_core.datasets.checks.assembly import (
    Tables,
    as_table,
    assemble,
    check_rows,
    in_natural_order,
)
from arm_core.datasets.checks.failures import check_headroom, read_json
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.datasets.storage.array_roles import (
    ArrayInfo,
    intervention_flag,
    is_table,
    note_unused,
    observed_tables,
)
from arm_core.datasets.storage.hdf5 import arrays_in, below, member_paths, read_table
from arm_core.support.errors import InputError, naming

SUCCESS_KEYS = ("infos/is_success", "infos/success")
END_FLAGS = ("terminations", "truncations")


def is_minari(file: h5py.File) -> bool:
    return len(file) > 0 and all(name.startswith("episode_") for name in file)


def read_minari_hdf5(file: h5py.File, notes: Notes) -> Iterator[Episode]:
    check_size(episodes=len(file))
    # Choosing the arrays takes longer than reading them, so alike episodes share the choice.
    keys_by_members: dict[tuple[bytes, ...], dict[str, str]] = {}
    for name in in_natural_order(file):
        check_headroom()
        group = file[name]
        members = member_paths(group)
        if members not in keys_by_members:
            keys_by_members[members] = _choose_arrays(name, arrays_in(group), notes)
        tables = {role: read_table(group, key) for role, key in keys_by_members[members].items()}
        yield _episode(name, tables, steps=len(tables["actions"]))


def read_minari_arrow(data: Path, notes: Notes) -> Iterator[Episode]:
    import pyarrow

    from arm_core.datasets.storage import arrow

    with naming("metadata.json"):
        metadata = read_json(data / "metadata.json")
    check_size(episodes=metadata["total_episodes"])
    read_file = arrow.read_parquet if metadata["data_format"] == "parquet" else arrow.read_arrow
    for number in range(metadata["total_episodes"]):
        parts = []
        for file in sorted((data / str(number)).glob("part-*")):
            with naming(file.relative_to(data)):
                parts.append(read_file(file))
        if not parts:
            raise InputError(f"episode {number} is missing. Download or copy the dataset again.")
        table = arrow.without_structs(pyarrow.concat_tables(parts))
        columns = {key.replace(".", "/"): table[key] for key in table.column_names}
        name = f"episode_{number}"
        arrays = {key: arrow.describe(column) for key, column in columns.items()}
        tables = {}
        for role, key in _choose_arrays(name, arrays, notes).items():
            tables[role] = as_table(f"{name}/{key}", arrow.numbers_of(key, columns[key]))
        # Every column has a row for the final observation, which the others fill with zeros.
        yield _episode(name, tables, steps=len(table) - 1)


def _choose_arrays(name: str, arrays: dict[str, ArrayInfo], notes: Notes) -> dict[str, str]:
    """The key of each array to read, by its role. An observation's role is its own key."""
    if "actions" not in arrays or not is_table("actions", arrays["actions"]):
        raise InputError(f"'{name}' has no 'actions' that are a row of numbers. Flatten them.")
    observed = below("observations", arrays)
    keys = {key: key for key in observed_tables(observed, notes)}
    keys["actions"] = "actions"
    if "rewards" in arrays:
        keys["rewards"] = "rewards"
    for key in SUCCESS_KEYS:
        if key in arrays:
            keys.setdefault("success", key)
    flag_key = intervention_flag(arrays, notes)
    if flag_key:
        keys["intervened"] = flag_key
    note_unused(arrays, [*observed, *keys.values(), *END_FLAGS], notes)
    return keys


def _episode(name: str, tables: Tables, steps: int) -> Episode:
    fields = {}
    for key, table in tables.items():
        if key.startswith("observations"):
            check_rows(f"{name}/{key}", table, steps + 1, steps)
            fields[key.removeprefix("observations/")] = table
    return assemble(
        name,
        {field: table[:-1] for field, table in fields.items()},
        tables["actions"][:steps],
        final=fields,
        # The infos may begin with that of the reset.
        success=tables["success"][-steps:] if "success" in tables else None,
        intervened=tables["intervened"][-steps:] if "intervened" in tables else None,
        rewards=tables["rewards"][:steps] if "rewards" in tables else None,
    )
