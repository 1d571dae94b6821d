"""Per-step arrays from HDF5."""

import math

import h5py
import numpy as np

from arm_core.datasets.assembly import as_table, in_natural_order, is_table
from arm_core.datasets.sizes import check_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError


def read_flag(group: h5py.Group, name: str) -> bool | None:
    """An attribute of one truth value, or None if there is none."""
    if not h5py.h5a.exists(group.id, name.encode()):
        return None
    attribute = h5py.h5a.open(group.id, name.encode())
    if attribute.get_storage_size() != 1:
        return bool(group.attrs[name])
    attribute.read(value := np.empty((), bool), attribute.get_type())
    return bool(value)


def read_optional(group: h5py.Group, key: str) -> Array | None:
    """The array `key` as (rows, width), or None if there is none."""
    # h5py's low level is three times as fast, which tells in a file of many short episodes.
    try:
        dataset = h5py.h5d.open(group.id, key.encode())
    except KeyError:
        return None
    usual = h5py.h5t.NATIVE_FLOAT if dataset.get_type() == h5py.h5t.NATIVE_FLOAT else None
    shape, dtype = dataset.shape, np.dtype(np.float32) if usual else dataset.dtype
    try:
        if not is_table(shape, dtype):
            raise InputError(f"'{key}' is {dtype} of shape {shape}. Store a row of numbers a step.")
        check_size(values=math.prod(shape))
        values = np.empty(shape, dtype)
        dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, usual)
        return as_table(key, values)
    except InputError as error:
        raise InputError(f"{_where(group)}{error}") from error


def read_table(group: h5py.Group, key: str) -> Array:
    if (table := read_optional(group, key)) is None:
        present = ", ".join(list(group)[:8]) or "nothing"
        raise InputError(
            f"{_where(group)}has no '{key}' array (found: {present}). "
            "Give demos in a format that trgail reads."
        )
    return table


class FieldFinder:
    """Finding the tables takes longer than reading them, so alike episodes share the answer."""

    def __init__(self) -> None:
        self._found: dict[tuple[bytes, ...], list[str]] = {}

    def names(self, group: h5py.Group) -> list[str]:
        members: list[bytes] = []
        group.id.links.visit(members.append)
        if (key := tuple(members)) not in self._found:
            self._found[key] = _field_names(group)
        return self._found[key]


def _field_names(group: h5py.Group) -> list[str]:
    """The paths of the tables in a group and in those nested in it. Images are left out."""
    names = []
    for name in in_natural_order(group):
        member = group[name]
        if isinstance(member, h5py.Group):
            names += [f"{name}/{inner}" for inner in _field_names(member)]
        elif is_table(member.shape, member.dtype):
            names.append(name)
    return names


def _where(group: h5py.Group) -> str:
    return "" if group.name == "/" else f"{group.name[1:]}: "
