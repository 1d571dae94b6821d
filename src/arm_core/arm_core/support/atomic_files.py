"""Write files so that a kill or a full disk leaves the old content or the new, never a part.

The content goes into a hidden scratch file beside its destination. The writer locks that file, so
writers of one path take turns, and one that nobody has locked was left by a killed process.
"""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arm_core.support.errors import InputError, TrgailError

# What link() answers on file systems without hard links, such as a memory stick's.
NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS)


def is_scratch(path: Path) -> bool:
    """Whether `path` is what a killed write left behind."""
    return path.match(".*.partial")


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists. Choose another name.")


def write_atomically(path: Path, content: bytes | str) -> None:
    if isinstance(content, str):
        content = content.encode()
    with replacing(path) as scratch:
        scratch.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has written it."""
    with _scratch_file(path) as scratch:
        yield scratch
        _flush_to_disk(scratch)
        scratch.replace(path)


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """Like `replacing`, but refuse a `path` that exists, even if it appears during the block."""
    with _scratch_file(path) as scratch:
        refuse_existing(path)
        yield scratch
        _flush_to_disk(scratch)
        try:
            # Unlike a rename, a link never takes the place of another file.
            path.hardlink_to(scratch)
        except OSError as error:
            refuse_existing(path)
            if error.errno not in NO_HARD_LINKS:
                raise
            scratch.rename(path)


@contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes the new `path` once the block has filled it."""
    # The scratch file stays empty. Its lock guards the scratch folder.
    with _scratch_file(path):
        folder = path.with_name(f".{path.name}.folder.partial")
        shutil.rmtree(folder, ignore_errors=True)
        refuse_existing(path)
        folder.mkdir()
        try:
            yield folder
            for written in folder.rglob("*"):
                _flush_to_disk(written)
            refuse_existing(path)
            folder.rename(path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _scratch_file(path: Path) -> Iterator[Path]:
    """An empty file that is this writer's alone, and is gone after the block."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        descriptor = _claim(scratch)
        try:
            yield scratch
        finally:
            try:
                # After a rename the name is free, and may be the next writer's already.
                if _is_at(descriptor, scratch):
                    scratch.unlink()
            finally:
                os.close(descriptor)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise TrgailError(f"{path}: cannot be written ({cause}). Check the disk.") from error


def _claim(scratch: Path) -> int:
    """Create and lock `scratch`, and return its descriptor. Waits for a writer that holds it."""
    while True:
        try:
            descriptor = os.open(scratch, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        except FileExistsError:
            _remove_when_unlocked(scratch)
            continue
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        # Until it was locked, another writer could take it for a leftover and remove it.
        if _is_at(descriptor, scratch):
            return descriptor
        os.close(descriptor)


def _remove_when_unlocked(scratch: Path) -> None:
    """A leftover is never written again, because it may be a second link to a finished file."""
    try:
        descriptor = os.open(scratch, os.O_RDWR | os.O_NOFOLLOW)
    except FileNotFoundError:
        return
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if _is_at(descriptor, scratch):
            scratch.unlink()
    finally:
        os.close(descriptor)


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.lstat())
    except FileNotFoundError:
        return False


def _flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
