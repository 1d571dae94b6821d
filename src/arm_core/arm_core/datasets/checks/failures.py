"""Why a file could not be read. Libraries raise the same errors for very different causes."""

import errno
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from arm_core.support.errors import InputError, printable

DAMAGED = "cut short or damaged. Copy or record it again."
LFS_POINTER = b"version https://git-lfs"
HEADROOM = 48 * 2**20  # bytes

# h5py and pyarrow raise each of these, depending on what they stumble over and where.
READ_ERRORS = (OSError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
NO_MEMORY = re.compile(
    r"memory allocation failed|(can't|cannot|unable to|failed to) allocate|bad_alloc"
    r"|out of memory|failed to map segment|cannot map zero-fill",
    re.IGNORECASE,
)


def check_headroom() -> None:
    """Raise `MemoryError` while some memory is left. HDF5 and Arrow can crash when none is."""
    np.empty(HEADROOM, np.uint8)


def raise_if_out_of_memory(error: BaseException) -> None:
    if getattr(error, "errno", None) == errno.ENOMEM or NO_MEMORY.search(str(error)):
        raise MemoryError from error


def raise_if_not_the_content(error: BaseException) -> None:
    """Raise what an error really means, if that is not a fault of the file's bytes."""
    if isinstance(error, InputError):
        raise error
    raise_if_out_of_memory(error)
    if isinstance(error, PermissionError):
        raise InputError("permission denied. Make it readable.") from error
    if isinstance(error, BlockingIOError):
        raise InputError("is open for writing in another program. Close it there.") from error
    # A damaged address makes a seek fail with these two.
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.EOVERFLOW):
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot be read ({cause}). Check the path and the disk.") from error


@contextmanager
def importing() -> Iterator[None]:
    """For libraries that are imported only when they are needed, by when memory may be short."""
    check_headroom()
    try:
        yield
    except ImportError as error:
        raise_if_out_of_memory(error)
        raise


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Make an `InputError` of what a reader raises for content that it did not expect."""
    try:
        with importing():
            yield
    except READ_ERRORS as error:
        raise_if_not_the_content(error)
        detail = printable(f"{type(error).__name__}: {error}")[:160]
        raise InputError(
            f"is not laid out as its format requires ({detail}). Export it again."
        ) from error


def check_has_content(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(len(LFS_POINTER))
    if not start:
        raise InputError("the file is empty. Copy or record it again.")
    if start == LFS_POINTER:
        raise InputError("is only a Git LFS pointer. Get its content with `git lfs pull`.")


def read_json(path: Path) -> Any:
    check_has_content(path)
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"is not valid JSON ({error}). Copy it again.") from error
