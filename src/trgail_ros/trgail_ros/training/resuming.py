"""A run may be resumed only as it was started."""

from collections.abc import Mapping

from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError

REMEDY = "Resume it as it was, or start a new run."


def refuse_changes(
    folder: RunFolder, stored: Mapping[str, object], asked: Mapping[str, object]
) -> None:
    """Both are identities: all that decides a run's result."""
    for name in {**stored, **asked}:
        if stored.get(name) != asked.get(name):
            was = f"{name} {stored.get(name)}, not {asked.get(name)}"
            if name == "demos":
                was = "other demos than those that are given now"
            raise InputError(f"{folder.path}: was started with {was}. {REMEDY}")


def refuse_edited_task(
    folder: RunFolder, task: str | None, stored_digest: str | None, digest: str | None
) -> None:
    """A run of format 1 has no digest, so its task is taken as it is found."""
    if stored_digest is not None and stored_digest != digest:
        cause = f"{task} or its robot has changed since the run began"
        raise InputError(f"{folder.path}: {cause}. Restore it, or start a new run.")
