"""Write files so that a kill or a full disk leaves the old content or the new, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arm_core.support.errors import TrgailError


def is_scratch(path: Path) -> bool:
    """Whether `path` is what a killed write left behind."""
    return path.match(".*.partial")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has written it."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise TrgailError(f"{path}: cannot be written ({cause}). Check the disk.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
