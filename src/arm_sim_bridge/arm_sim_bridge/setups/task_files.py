"""A user's own task: a Python file with one subclass of `Task`, tried once as it is loaded."""

import hashlib
import inspect
import traceback
from functools import cache
from pathlib import Path
from typing import Any

from arm_core.support.errors import InputError
from arm_core.support.lookup import profile_name, profile_path
from arm_core.support.settings_files import to_plain
from arm_sim_bridge.setups.task_checks import check_members, refuse_misspelt_members, try_out
from arm_sim_bridge.setups.task_imports import TaskPackage, folder_of, imported_files
from arm_sim_bridge.tasks.task import Task

type Lines = tuple[str, ...]

LONGEST_CAUSE = 250  # characters


def load_task_file(path: Path) -> Task:
    """The file runs once in a process, and again if it or a module that it imports is edited."""
    try:
        lines = _read_lines(path)
        modules = tuple(
            (str(file.relative_to(folder_of(path))), _read_lines(file))
            for file in imported_files(path)
        )
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check the file.") from error
    return _load(path, lines, modules)


@cache
def _load(path: Path, lines: Lines, modules: tuple[tuple[str, Lines], ...]) -> Task:
    package = TaskPackage(path)
    try:
        task = _task_class(package.run_task_file())()
        task.name = str(path)
        check_members(task)
        task.robot_name = str(profile_path(task.robot_name, path.parent))
        content = repr([*lines, _describe_arm(task), *modules])
        task.digest = hashlib.sha256(content.encode()).hexdigest()[:10]
        try_out(task)
    except Exception as error:  # whatever the user's code raises
        cause = _cause(error).replace(f"{package.name}.", "")
        raise InputError(f"{_place_of(error, path)}: {cause}") from error
    return task


def _read_lines(file: Path) -> Lines:
    """Without what depends on the editor: line ends, trailing spaces and empty lines."""
    lines = (line.rstrip() for line in file.read_text("utf-8-sig", "replace").splitlines())
    return tuple(line for line in lines if line)


def _describe_arm(task: Task) -> object:
    """Without what a new release may add to a profile, or no run would resume after it."""
    name = profile_name(Path(task.robot_name))
    return to_plain(task.robot, with_defaults=False) if name == task.robot_name else name


def _task_class(namespace: dict[str, Any]) -> type[Task]:
    """The one that the file defines. It may import others."""
    classes = [
        value
        for value in namespace.values()
        if inspect.isclass(value)
        and issubclass(value, Task)
        and value.__module__ == namespace["__name__"]
    ]
    if len(classes) != 1:
        raise InputError(f"defines {len(classes)} subclasses of Task. Define one.")
    refuse_misspelt_members(classes[0])
    return classes[0]


def _place_of(error: Exception, path: Path) -> str:
    """The innermost line of the user's own files that led to the error."""
    own_files = {str(file) for file in (path, *imported_files(path))}
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((str(error.filename), error.lineno))
    for file, line in reversed(places):
        if file in own_files and line:
            return f"{file}, line {line}"
    return str(path)


def _cause(error: Exception) -> str:
    text = str(getattr(error, "msg", None) or error)
    one_line = " ".join(text.split())[:LONGEST_CAUSE]
    if isinstance(error, InputError):
        return one_line
    return f"{type(error).__name__}: {one_line}. Correct the task."
