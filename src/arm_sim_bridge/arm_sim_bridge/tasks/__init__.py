"""The shipped tasks, by name. Each is one module, imported only when it is asked for."""

import importlib
from typing import TYPE_CHECKING

from arm_core.names import task_file

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

DEFAULT_RATE = 20.0  # Hz, of an arm with no task


def class_name(name: str) -> str:
    return name.title().replace("_", "")


def load_task(name: str) -> "Task":
    """A shipped task's name, or the path of a task's file."""
    if path := task_file(name):
        return importlib.import_module(f"{__name__}.from_file").load_task_file(path)
    return getattr(importlib.import_module(f"{__name__}.{name}"), class_name(name))()
