"""Open HDF5 files, and read their per-step arrays."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from arm_core.datasets.checks.assembly import as_table, in_natural_order
from arm_core.datasets.checks.failures import (
    DAMAGED,
    READ_ERRORS,
    check_headroom,
    raise_if_not_the_content,
)
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.storage.array_roles import ArrayInfo, is_table
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """If reading fails, the file is called damaged only if HDF5 itself cannot read it through."""
    check_headroom()
    try:
        with h5py.File(path, "r") as file:
            yield file
    except READ_ERRORS as error:
        raise_if_not_the_content(error)
        if "already open for write" in str(error):
            raise InputError(
                "was not closed by the program that wrote it. Mend it with `h5clear -s`."
            ) from error
        _check_whole(path)
        raise


def _check_whole(path: Path) -> None:
    check_headroom()
    try:
        with h5py.File(path, "r") as file:
            file.visititems(_read_through)
    except READ_ERRORS as error:
        raise_if_not_the_content(error)
        raise InputError(DAMAGED) from error


def _read_through(name: str, member: h5py.HLObject) -> None:
    """Read all that has a checksum or is compressed. Damage to other values cannot be seen."""
    dict(member.attrs)
    if not isinstance(member, h5py.Dataset) or not member.chunks or not member.size:
        return
    storage = member.id.get_create_plist()
    for index in range(storage.get_nfilters()):
        code = storage.get_filter(index)[0]
        if not h5py.h5z.filter_avail(code):
            raise InputError(
                f"'{name}' is compressed with HDF5 filter {code}, which h5py lacks. "
                "Store it with gzip, or uncompressed."
            )
    if storage.get_nfilters():
        for chunk in member.iter_chunks():
            member[chunk]


def read_flag(group: h5py.Group, name: str) -> bool | None:
    """An attribute of one truth value, or None if there is none."""
    # h5py's low level is three times as fast, which tells in a file of many short episodes.
    if not h5py.h5a.exists(group.id, name.encode()):
        return None
    attribute = h5py.h5a.open(group.id, name.encode())
    if attribute.get_storage_size() != 1:
        return bool(group.attrs[name])
    value = np.empty((), bool)
    attribute.read(value, attribute.get_type())
    return bool(value)


def read_optional(group: h5py.Group, key: str | None) -> Array | None:
    """The array `key` as float32 (rows, width), or None if there is none."""
    if key is None:
        return None
    try:
        dataset = h5py.h5d.open(group.id, key.encode())
    except KeyError:
        if key in group:
            # It is there and cannot be opened. That must not pass for its absence.
            _refuse_unopened(group, key)
        return None
    # Working out NumPy's type is slow, so the usual one is recognised first.
    memory_type = None
    if dataset.get_type() == h5py.h5t.NATIVE_FLOAT:
        memory_type = h5py.h5t.NATIVE_FLOAT
    dtype = dataset.dtype if memory_type is None else np.dtype(np.float32)
    shape = dataset.shape or ()
    try:
        if not is_table("", ArrayInfo(shape, dtype)):
            raise InputError(f"'{key}' is {dtype} of shape {shape}. Store a row of numbers a step.")
        check_size(values=math.prod(shape))
        values = np.empty(shape, dtype)
        dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, memory_type)
        return as_table(key, values)
    except InputError as error:
        raise InputError(f"{where(group)}{error}") from error


def _refuse_unopened(group: h5py.Group, key: str) -> None:
    if isinstance(group[key], h5py.Group):
        raise InputError(f"{where(group)}'{key}' is a group. Store a row of numbers a step.")
    raise KeyError(key)


def read_table(group: h5py.Group, key: str) -> Array:
    """The array `key` as float32 (rows, width)."""
    table = read_optional(group, key)
    if table is None:
        present = ", ".join(list(group)[:8]) or "nothing"
        raise InputError(
            f"{where(group)}has no '{key}' array (found: {present}). "
            "Give demos in a format that trgail reads."
        )
    return table


def arrays_in(group: h5py.Group) -> dict[str, ArrayInfo]:
    """The arrays of a group and of those nested in it, by their paths in natural order."""
    arrays = {}
    for name in in_natural_order(group):
        member = group[name]
        if isinstance(member, h5py.Group):
            for inner_name, array in arrays_in(member).items():
                arrays[f"{name}/{inner_name}"] = array
        elif isinstance(member, h5py.Dataset):
            arrays[name] = ArrayInfo(member.shape or (), member.dtype)
    return arrays


def below(prefix: str, arrays: dict[str, ArrayInfo]) -> dict[str, ArrayInfo]:
    """Those whose paths start with `prefix`."""
    return {name: array for name, array in arrays.items() if name.startswith(prefix)}


def member_names(group: h5py.Group) -> tuple[bytes, ...]:
    """Much quicker than `arrays_in`, and enough to tell that two episodes hold the same arrays."""
    names: list[bytes] = []
    group.id.links.iterate(names.append)
    return tuple(names)


def member_paths(group: h5py.Group) -> tuple[bytes, ...]:
    """Like `member_names`, with those of nested groups too."""
    paths: list[bytes] = []
    group.id.links.visit(paths.append)
    return tuple(paths)


def where(group: h5py.Group) -> str:
    """The start of a message about something in this group."""
    return "" if group.name == "/" else f"{group.name[1:]}: "
