"""Short messages for what the machine refuses: memory, and files that cannot be written."""

from collections.abc import Iterator
from contextlib import contextmanager

from arm_core.support.errors import TrgailError

OUT_OF_MEMORY = "There is not enough memory. Free some, or use fewer demos, arms or episodes."
# torch, MuJoCo, threads and the loader of libraries say so with errors of other kinds.
SIGNS_OF_NO_MEMORY = (
    "allocate memory",
    "bad_alloc",
    "can't start new thread",
    "failed to map segment",
    "out of memory",
)


@contextmanager
def explaining_system_errors() -> Iterator[None]:
    try:
        yield
    except TrgailError:
        raise
    except Exception as error:
        text = str(error).lower()
        if isinstance(error, MemoryError) or any(sign in text for sign in SIGNS_OF_NO_MEMORY):
            raise TrgailError(OUT_OF_MEMORY) from error
        if isinstance(error, OSError) and error.strerror and not isinstance(error, BrokenPipeError):
            where = f"{error.filename}: " if error.filename else ""
            remedy = "Check the disk and its permissions."
            raise TrgailError(f"{where}{error.strerror}. {remedy}") from error
        raise
