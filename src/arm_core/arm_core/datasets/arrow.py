"""Per-step arrays from Arrow and Parquet tables."""

from typing import TYPE_CHECKING

from arm_core.datasets.assembly import as_table, is_table
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

if TYPE_CHECKING:
    import pyarrow


def tables_of(table: "pyarrow.Table") -> dict[str, Array]:
    """Each column of numbers as (rows, width). Structs give dotted names. Images are left out."""
    import pyarrow
    from pyarrow import compute, types

    while any(types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    tables = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        width = 1
        if hasattr(column.type, "value_type") and not types.is_dictionary(column.type):
            widths = compute.list_value_length(column).unique().to_pylist()
            if len(widths) > 1 or None in widths:
                raise InputError(f"the rows of '{name}' differ in length. Export the demos again.")
            column, width = compute.list_flatten(column), next(iter(widths), 1)
        if (
            types.is_floating(column.type)
            or types.is_integer(column.type)
            or column.type == pyarrow.bool_()
        ):
            values = column.cast("float32") if column.null_count else column
            values = values.to_numpy().reshape(len(table), width)
            if is_table(values.shape, values.dtype):
                tables[name] = as_table(name, values)
    return tables
