"""Read per-step arrays from HDF5, refusing what would spoil a policy."""

import h5py
import numpy as np

from arm_core.arrays import Array
from arm_core.errors import InputError

MAX_VALUES = 1_000_000_000  # in one array: 4 GB as float32
MAX_MAGNITUDE = 1e12  # a sum of squares of larger values can overflow float32


def read_table(group: h5py.Group, key: str, steps: int | None = None) -> Array:
    """The finite float32 array `key` as (steps, width)."""
    name = f"{group.name}/{key}".lstrip("/")
    dataset = group.get(key)
    if not isinstance(dataset, h5py.Dataset):
        present = ", ".join(list(group)[:8]) or "nothing"
        raise InputError(
            f"has no '{name}' array (found: {present}). Give demos in trgail's or D4RL's layout."
        )
    if dataset.dtype.kind not in "fiub" or dataset.ndim not in (1, 2):
        raise InputError(
            f"'{name}' is {dataset.dtype} of shape {dataset.shape}. Store a row of numbers a step."
        )
    if dataset.size > MAX_VALUES:
        raise InputError(f"'{name}' has more than {MAX_VALUES:,} values. Use fewer episodes.")
    if steps is not None and len(dataset) != steps:
        raise InputError(
            f"'{name}' has {len(dataset)} rows for {steps} actions, so one of them was cut short. "
            "Export the demos again."
        )
    with np.errstate(over="ignore"):
        table = dataset[()].astype(np.float32, copy=False)
    if table.ndim == 1:
        table = table[:, None]
    usable = (table > -MAX_MAGNITUDE) & (table < MAX_MAGNITUDE)
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        value = f"{table[row, column]:g}".replace("nan", "NaN")
        raise InputError(f"'{name}' holds {value} in row {row}. Remove that episode.")
    return table


def read_optional_column(group: h5py.Group, key: str, steps: int) -> Array | None:
    """The array `key` as (steps,), or None if the file does not record it."""
    if key not in group:
        return None
    table = read_table(group, key, steps)
    if table.shape[1] != 1:
        raise InputError(f"'{key}' has {table.shape[1]} columns. Store one value a step.")
    return table[:, 0]
