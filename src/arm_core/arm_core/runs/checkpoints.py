"""The checkpoint file, from which training restarts."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

from arm_core.runs.format_1 import upgrade_checkpoint
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError

FORMAT_VERSION = 2
REMEDY = "Restore it from a copy, or start a new run with another --out."


def check_checkpoint(path: Path) -> None:
    """Verify the checksums, which `torch.load` does not. This needs no torch."""
    try:
        with zipfile.ZipFile(path) as archive:
            intact = archive.testzip() is None
    except FileNotFoundError as error:
        raise InputError(f"{path}: is missing. {REMEDY}") from error
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile):
        intact = False
    if not intact:
        raise InputError(f"{path}: cut short or damaged. {REMEDY}")


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    import torch

    buffer = io.BytesIO()
    torch.save({"trgail_format_version": FORMAT_VERSION, **content}, buffer)
    write_atomically(path, buffer.getvalue())


def load_checkpoint(path: Path) -> dict[str, Any]:
    import torch

    check_checkpoint(path)
    try:
        content = torch.load(path, "cpu", weights_only=True)
        version = content["trgail_format_version"]
    except (LookupError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: not a trgail checkpoint. {REMEDY}") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer trgail. Upgrade trgail to resume it.")
    return upgrade_checkpoint(content) if version == 1 else content
