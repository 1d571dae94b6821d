"""Turn a file's arrays into episodes, refusing what would spoil a policy."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

MAX_MAGNITUDE = 1e12  # a sum of squares of larger values can overflow float32

type Tables = Mapping[str, Array]
"""Arrays (rows, width) by name."""


def as_table(name: str, values: Array) -> Array:
    """Finite float32 (rows, width), from (rows, width) or (rows,)."""
    if values.ndim == 1:
        values = values[:, None]
    with np.errstate(all="ignore"):
        table = values.astype(np.float32, copy=False)
        # The sum of squares takes one quick pass, and is small unless a value may be wrong.
        if float(np.vdot(table, table)) < MAX_MAGNITUDE**2:
            return table
    wrong = ~(np.abs(table) < MAX_MAGNITUDE)
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        value = f"{table[row, column]:g}".replace("nan", "NaN")
        raise InputError(f"'{name}' holds {value} in row {row}. Remove that episode.")
    return table


def check_rows(name: str, table: Array, rows: int, steps: int) -> None:
    """`rows` is how many the table must have in an episode of `steps` actions."""
    if len(table) != rows:
        raise InputError(
            f"'{name}' has {len(table)} rows for {steps} actions, and needs {rows}. "
            "Export the demos again."
        )


def as_column(name: str, table: Array | None, steps: int) -> Array | None:
    """(steps,), or None for what the file does not record."""
    if table is None:
        return None
    if table.shape[1] != 1:
        raise InputError(f"'{name}' has {table.shape[1]} columns. Store one value a step.")
    check_rows(name, table, steps, steps)
    return table[:, 0]


def assemble(
    name: str,
    observations: Tables,
    actions: Array,
    *,
    final: Tables | None = None,
    success: Array | None = None,
    outcome: bool | None = None,
    rewards: Array | None = None,
    intervened: Array | None = None,
    rate: float | None = None,
    teleoperated: bool = False,
) -> Episode:
    """An episode of another tool's, whose layout is what its tables show.

    The last rows of `final` are the final observation. Without an `outcome`, the success of the
    last step is taken for it.
    """
    if not observations:
        raise InputError(
            f"'{name}' has no observations but images, and a policy needs the arm's state. "
            "Export the state too."
        )
    steps = len(actions)
    for field, table in observations.items():
        check_rows(f"{name}/{field}", table, steps, steps)
    widths = tuple((field, table.shape[1]) for field, table in observations.items())
    layout = _layout(widths, actions.shape[1], rate)

    final_observation = None
    if final and all(len(final.get(field, ())) for field in observations):
        final_observation = layout.join({field: table[-1] for field, table in final.items()})

    success = as_column(f"{name}/success", success, steps)
    if outcome is None and success is not None and steps:
        outcome = bool(success[-1])
    intervened = as_column(f"{name}/interventions", intervened, steps)
    return Episode(
        layout,
        layout.join(observations),
        actions,
        final_observation,
        success=None if success is None else success.astype(bool),
        outcome=outcome,
        rewards=as_column(f"{name}/rewards", rewards, steps),
        name=name,
        teleoperated=teleoperated,
        intervened=None if intervened is None else intervened > 0,
    )


def in_natural_order(names: Iterable[str]) -> list[str]:
    """demo_2 before demo_10."""

    def with_padded_numbers(name: str) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), name)

    return sorted(names, key=with_padded_numbers)


@cache
def _layout(widths: tuple[tuple[str, int], ...], action_dim: int, rate: float | None) -> Layout:
    return Layout.of_vectors(dict(widths), action_dim, rate)
