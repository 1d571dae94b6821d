"""Per-step arrays from Arrow and Parquet files. pyarrow is slow to import, and so is this."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet, types

from arm_core.datasets.checks.failures import (
    DAMAGED,
    check_has_content,
    check_headroom,
    raise_if_not_the_content,
)
from arm_core.datasets.storage.array_roles import ArrayInfo
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    """For a block in which pyarrow does nothing but decode this file."""
    check_has_content(path)
    check_headroom()
    try:
        yield
    except (OSError, pyarrow.ArrowInvalid, UnicodeDecodeError) as error:
        raise_if_not_the_content(error)
        raise InputError(DAMAGED) from error


def parquet_contents(path: Path) -> tuple[pyarrow.Schema, int]:
    """A file's columns and its number of rows, from its footer alone."""
    with _decoding(path), parquet.ParquetFile(path) as file:
        return file.schema_arrow, file.metadata.num_rows


def row_group_lengths(path: Path) -> list[int]:
    with _decoding(path), parquet.ParquetFile(path) as file:
        metadata = file.metadata
        return [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)]


def read_parquet(
    path: Path, columns: Sequence[str] | None = None, row_group: int | None = None
) -> pyarrow.Table:
    # With threads, Arrow aborts the process if memory is too short to start one.
    with _decoding(path), parquet.ParquetFile(path, pre_buffer=False) as file:
        if row_group is None:
            return file.read(columns, use_threads=False)
        return file.read_row_group(row_group, columns, use_threads=False)


def read_first_row(path: Path, columns: Sequence[str]) -> pyarrow.Table:
    """Of a Parquet file that has rows. It does not decode all of a large column."""
    with _decoding(path), parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
        batches = file.iter_batches(batch_size=1, columns=columns, use_threads=False)
        return pyarrow.Table.from_batches([next(batches)])


def read_arrow(path: Path) -> pyarrow.Table:
    options = pyarrow.ipc.IpcReadOptions(use_threads=False)
    with _decoding(path), pyarrow.OSFile(str(path)) as file:
        return pyarrow.ipc.open_file(file, options=options).read_all()


def without_structs(table: pyarrow.Table) -> pyarrow.Table:
    """The members of structs become columns with dotted names."""
    while any(types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def element_type(kind: pyarrow.DataType) -> tuple[int, np.dtype[np.generic]]:
    """How deeply a column's lists are nested, and the type of what they hold.

    Lists of any sort count alike. What is not a number is given as NumPy's object type.
    """
    depth = 0
    while True:
        if isinstance(kind, pyarrow.BaseExtensionType):
            kind = kind.storage_type
        elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
            kind = kind.value_type
            depth += 1
        else:
            break
    if types.is_boolean(kind):
        return depth, np.dtype(bool)
    for is_kind, letter in (
        (types.is_floating, "f"),
        (types.is_signed_integer, "i"),
        (types.is_unsigned_integer, "u"),
    ):
        if is_kind(kind):
            return depth, np.dtype(f"{letter}{kind.bit_width // 8}")
    return depth, np.dtype(object)


def describe(column: pyarrow.ChunkedArray) -> ArrayInfo:
    """A column's type, and its shape going by its first row."""
    depth, dtype = element_type(column.type)
    shape = [len(column)]
    values = _plain(column.slice(0, 1))
    for _ in range(depth):
        values = _plain(values.slice(0, 1).flatten())
        shape.append(len(values))
    return ArrayInfo(tuple(shape), dtype)


def numbers_of(name: str, column: pyarrow.ChunkedArray) -> Array:
    """A column of numbers or of lists of them, as (rows, width). A missing number becomes NaN."""
    depth, _ = element_type(column.type)
    values = _plain(column)
    width = 1
    for _ in range(depth):
        if values.null_count:
            raise InputError(f"'{name}' has rows without values. Export the demos again.")
        if types.is_fixed_size_list(values.type):
            width *= values.type.list_size
        else:
            lengths = np.diff(values.offsets.to_numpy())
            if (lengths != lengths[:1]).any():
                raise InputError(f"the rows of '{name}' differ in length. Export the demos again.")
            width *= int(lengths.max(initial=0))
        values = _plain(values.flatten())
    if values.null_count:
        values = values.cast("float64", safe=False)
    return values.to_numpy(zero_copy_only=False).reshape(len(column), width)


def _plain(values: pyarrow.Array | pyarrow.ChunkedArray) -> pyarrow.Array:
    if isinstance(values, pyarrow.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if isinstance(values, pyarrow.ExtensionArray):
        return values.storage
    return values
