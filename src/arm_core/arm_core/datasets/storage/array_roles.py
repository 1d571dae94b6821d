"""What an array in another tool's file is, going by its name, its shape and its type."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from arm_core.datasets.notes import Notes

LONGEST_STATE = 64  # A longer row of bytes is an encoded picture.
SMALLEST_PICTURE = 48  # values, in a row that is named as a picture
PICTURE_NAME = re.compile("depth|image|rgb", re.IGNORECASE)
FEATURES_NAME = re.compile("feat|embed|latent", re.IGNORECASE)  # of what a network made of one
NO_COLOUR_NAME = re.compile(r"depth|(\b|_)(seg|segmentation|mask)(\b|_)", re.IGNORECASE)
STAMP_NAME = re.compile(r"(\b|_)(time_?)?stamps?(_[a-z]?s)?$", re.IGNORECASE)

PICTURE = "cameras and depth maps are read only if they hold colours as bytes"
NOT_A_ROW = "an observation must be one row of numbers a step"
STAMP = "a time of recording says nothing of the arm"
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
    is_named = bool(PICTURE_NAME.search(name)) and not FEATURES_NAME.search(name)
    if not array.is_numeric:
        return is_named
    if len(array.shape) > 3:
        return True
    if len(array.shape) == 3 and "depth" in name.lower():
        return True
    width = math.prod(array.shape[1:])
    if is_named:
        return width >= SMALLEST_PICTURE
    return width > LONGEST_STATE and array.dtype == np.uint8


def is_camera(name: str, array: ArrayInfo) -> bool:
    """Whether it holds pictures that can be learnt from: bytes of colour, or JPEGs or PNGs."""
    is_bytes = array.dtype == np.uint8 or array.dtype.kind in "SO"
    is_colour = not NO_COLOUR_NAME.search(name)
    return is_bytes and is_colour and 0 < len(array.shape) <= 4 and is_picture(name, array)


def is_stamp(name: str) -> bool:
    return STAMP_NAME.search(name) is not None


def is_table(name: str, array: ArrayInfo) -> bool:
    """Whether it holds one number or one row of numbers for each step."""
    return array.is_numeric and len(array.shape) in (1, 2) and not is_picture(name, array)


def observed_tables(arrays: Mapping[str, ArrayInfo], notes: Notes) -> list[str]:
    """The names of the observations that can be learnt from. The others are noted."""
    tables = []
    pictures = []
    stamps = []
    others = []
    for name, array in arrays.items():
        if is_stamp(name):
            stamps.append(name)
        elif is_table(name, array) and 0 not in array.shape[1:]:
            tables.append(name)
        elif is_picture(name, array):
            pictures.append(name)
        else:
            others.append(name)
    notes.leave_out_each(pictures, PICTURE)
    notes.leave_out_each(stamps, STAMP)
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
