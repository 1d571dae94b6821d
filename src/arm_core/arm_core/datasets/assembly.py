"""Turn a file's arrays into episodes, refusing what would spoil a policy."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

MAX_MAGNITUDE = 1e12  # a sum of squares of larger values can overflow float32
MOST_BYTES_OF_STATE = 64  # more bytes than this in a step are a picture

Tables = Mapping[str, Array]
"""Arrays (rows, width) by field name."""


def is_table(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    """Whether an array has a row of numbers for each step, unlike images, depth maps and text."""
    if dtype.kind not in "fiub" or len(shape) not in (1, 2):
        return False
    return dtype != np.uint8 or len(shape) == 1 or shape[1] <= MOST_BYTES_OF_STATE


def as_table(name: str, values: Array) -> Array:
    """Finite float32 (rows, width)."""
    with np.errstate(all="ignore"):
        table = (values[:, None] if values.ndim == 1 else values).astype(np.float32, copy=False)
        # The sum of squares takes one quick pass, and is small unless a value may be wrong.
        is_suspect = not np.vdot(table, table) < MAX_MAGNITUDE**2
    if is_suspect and (wrong := ~(np.abs(table) < MAX_MAGNITUDE)).any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        value = f"{table[row, column]:g}".replace("nan", "NaN")
        raise InputError(f"'{name}' holds {value} in row {row}. Remove that episode.")
    return table


def check_rows(name: str, table: Array, rows: int, steps: int) -> Array:
    if len(table) != rows:
        raise InputError(
            f"'{name}' has {len(table)} rows for {steps} actions, so one of them was cut short. "
            "Export the demos again."
        )
    return table


def as_column(name: str, table: Array | None, steps: int) -> Array | None:
    """(steps,), or None for what the file does not record."""
    if table is None:
        return None
    if table.shape[1] != 1:
        raise InputError(f"'{name}' has {table.shape[1]} columns. Store one value a step.")
    return check_rows(name, table, steps, steps)[:, 0]


def assemble(
    name: str,
    observations: Tables,
    actions: Array,
    *,
    final: Tables | None = None,
    success: Array | None = None,
    outcome: bool | None = None,
    rewards: Array | None = None,
    rate: float | None = None,
) -> Episode:
    """An episode whose layout is what the arrays show. `final` ends with the last observation."""
    if not observations:
        raise InputError(
            f"'{name}' has no observations but images, which trgail cannot learn from. "
            "Export the state too."
        )
    steps = len(actions)
    for field, table in observations.items():
        check_rows(f"{name}/{field}", table, steps, steps)
    fields = tuple((field, table.shape[1]) for field, table in observations.items())
    layout = _layout(fields, actions.shape[1], rate)
    ends = final and steps and all(len(final.get(f, ())) for f in observations)
    success = as_column(f"{name}/success", success, steps)
    if outcome is None and success is not None and steps:
        outcome = bool(success[-1])
    return Episode(
        layout,
        layout.join(observations),
        actions,
        layout.join({field: table[-1] for field, table in final.items()})
        if final and ends
        else None,
        None if success is None else success.astype(bool),
        outcome,
        as_column(f"{name}/rewards", rewards, steps),
        name=name,
    )


def in_natural_order(names: Iterable[str]) -> list[str]:
    """demo_2 before demo_10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))


@cache
def _layout(fields: tuple[tuple[str, int], ...], action_dim: int, rate: float | None) -> Layout:
    return Layout.of_vectors(dict(fields), action_dim, rate)
