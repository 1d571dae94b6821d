"""Work on many episodes at once, because for short ones the calls take most of the time."""

from collections.abc import Iterator, Sequence

import numpy as np

from arm_core.support.arrays import Array

BATCH_STEPS = 2**14


def batches(tables: Sequence[Array]) -> Iterator[tuple[Array, Array]]:
    """Consecutive tables (T, width) stacked into one, and the row at which each starts in it."""
    batch: list[Array] = []
    starts = []
    rows = 0
    for number, table in enumerate(tables, start=1):
        batch.append(table)
        starts.append(rows)
        rows += len(table)
        if rows >= BATCH_STEPS or number == len(tables):
            yield np.concatenate(batch), np.array(starts)
            batch = []
            starts = []
            rows = 0


def column_ranges(tables: Sequence[Array]) -> tuple[Array, Array]:
    """The lowest and the highest value of each table's columns, both (tables, width)."""
    lowest = []
    highest = []
    for stacked, starts in batches(tables):
        lowest.append(np.minimum.reduceat(stacked, starts))
        highest.append(np.maximum.reduceat(stacked, starts))
    return np.concatenate(lowest), np.concatenate(highest)


def summed_variances(tables: Sequence[Array]) -> Array:
    """(width,): each column's variance within a table, summed over the tables."""
    total = np.zeros(tables[0].shape[1])
    for stacked, starts in batches(tables):
        lengths = np.diff(starts, append=len(stacked))
        # From each table's first row, so that a column that never changes gives exactly 0.
        shifted = stacked.astype(np.float64) - np.repeat(stacked[starts], lengths, axis=0)
        means = np.add.reduceat(shifted, starts) / lengths[:, None]
        mean_squares = np.add.reduceat(shifted**2, starts) / lengths[:, None]
        total += (mean_squares - means**2).sum(axis=0)
    return total
