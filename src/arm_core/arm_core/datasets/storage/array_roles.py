"""What an array in another tool's file is, going by its name, its shape and its type."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from arm_core.datasets.notes import Notes

LONGEST_STATE = 64  # a longer row of bytes is an encoded picture, and one of depths is a depth map

PICTURE = "cameras and depth maps are not read from this format"
NOT_A_ROW = "an observation must be one row of numbers a step"
UNUSED = "not read as an observation, an action or an outcome"


class ArrayInfo(NamedTuple):
    """An array that has not been read. Its first axis is the steps."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def is_numeric(self) -> bool:
        return self.dtype.kind in "fiub"


def is_picture(name: str, array: ArrayInfo) -> bool:
    """Whether it holds an image or a depth map for each step, whether encoded, flat or neither."""
    if not array.is_numeric:
        return False
    if len(array.shape) > 3:
        return True
    is_depth = "depth" in name.lower()
    if len(array.shape) == 3 and is_depth:
        return True
    is_long = math.prod(array.shape[1:]) > LONGEST_STATE
    return is_long and (is_depth or array.dtype == np.uint8)


def is_table(name: str, array: ArrayInfo) -> bool:
    """Whether it holds one number or one row of numbers for each step."""
    return array.is_numeric and len(array.shape) in (1, 2) and not is_picture(name, array)


def observed_tables(arrays: Mapping[str, ArrayInfo], notes: Notes) -> list[str]:
    """The names of the observations that can be learnt from. The others are noted."""
    tables = []
    pictures = []
    others = []
    for name, array in arrays.items():
        if is_table(name, array):
            tables.append(name)
        elif is_picture(name, array):
            pictures.append(name)
        else:
            others.append(name)
    notes.leave_out_each(pictures, PICTURE)
    notes.leave_out_each(others, NOT_A_ROW)
    return tables


def intervention_flag(arrays: Mapping[str, ArrayInfo], notes: Notes) -> str | None:
    """The name of the array that is positive in the steps in which a person took over."""
    for name, array in arrays.items():
        is_one_value = is_table(name, array) and math.prod(array.shape[1:]) == 1
        if is_one_value and re.search(r"interven|intv_label", name.lower()):
            notes.use(f"'{name}' marks the steps in which a person took over.")
            return name
    return None


def note_unused(names: Iterable[str], used: Iterable[str | None], notes: Notes) -> None:
    taken = set(used)
    notes.leave_out_each([name for name in names if name not in taken], UNUSED)
