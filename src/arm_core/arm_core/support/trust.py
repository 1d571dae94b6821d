"""Which tasks' code may run: only that which this user has named, now or before.

Demos, policies and run folders store the name of their task. They may have been downloaded, so
that name alone must never be enough to execute a file or to import a module.
"""

import hashlib
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arm_core.support.errors import InputError, printable
from arm_core.support.gymnasium_ids import (
    arguments_of,
    is_gymnasium_id,
    lacks_arguments,
    with_arguments,
    words_of,
)
from arm_core.support.lookup import TASK_NAMES, user_path

OWN_GYMNASIUM_MODULE = "arm_sim_bridge"

_named_in_this_process: set[str] = set()


def trust(task: str) -> None:
    """Remember that the user has named this task."""
    code = _code_of(task)
    if code is None:
        return
    _named_in_this_process.add(code)
    record = _record_of(code)
    with suppress(OSError):  # With a read-only home, the user names it each time.
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record.write_bytes(os.fsencode(code) + b"\n")


def is_trusted(task: str) -> bool:
    code = _code_of(task)
    return code is None or code in _named_in_this_process or os.path.isfile(_record_of(code))  # noqa: PTH113


def require_trust(task: str) -> None:
    if not is_trusted(task):
        raise InputError(
            "its task is code that you have never named, so it was not run. "
            f"If you trust it, give --task {printable(shlex.quote(task))}"
        )


def over_stored_task(stored: str | None, named: str | None, words: Sequence[str]) -> str | None:
    """The task that `--task` and `--task-args` mean, where a policy or a run stores one.

    A Gymnasium id keeps each stored argument that is not given anew.
    """
    task = named
    if stored and (named is None or lacks_arguments(named, stored)):
        require_trust(stored)
        task = stored if named is None else with_arguments(stored, words_of(named))
    if task is None:
        return None
    if words or task not in (named, stored):
        task = with_arguments(task, words)
        trust(task)
    return task


def _code_of(task: str) -> str | None:
    """The file or the module that loading the task would execute, if it is not our own."""
    if task in TASK_NAMES:
        return None
    if is_gymnasium_id(task):
        if arguments_of(task):  # They can name files and modules too.
            return f"environment {with_arguments(task)}"
        module = task.rpartition(":")[0]
        return None if module in ("", OWN_GYMNASIUM_MODULE) else f"module {module}"
    return f"file {os.path.realpath(user_path(task))}"


def _record_of(code: str) -> Path:
    """One small file for each, so that jobs which run at once cannot lose each other's."""
    state_folder = os.environ.get("XDG_STATE_HOME", "")
    if not Path(state_folder).is_absolute():
        state_folder = "~/.local/state"
    name = hashlib.sha256(os.fsencode(code)).hexdigest()
    return user_path(state_folder) / "trgail" / "named_tasks" / name
