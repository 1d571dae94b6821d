"""The shipped tasks, by name. Each is one module, imported only when it is asked for."""

import importlib
from typing import TYPE_CHECKING, Union

from arm_core.names import is_gymnasium_id, task_file
from arm_sim_bridge.gymnasium_tasks import GymnasiumTask

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

DEFAULT_RATE = 20.0  # Hz, of an arm with no task

AnyTask = Union["Task", GymnasiumTask]


def class_name(name: str) -> str:
    return name.title().replace("_", "")


def find_task(name: str) -> AnyTask:
    """One of ours, or the Gymnasium environment of an id such as Hopper-v5."""
    return GymnasiumTask(name) if is_gymnasium_id(name) else load_task(name)


def load_task(name: str) -> "Task":
    """A shipped task's name, or the path of a task's file."""
    if path := task_file(name):
        return importlib.import_module(f"{__name__}.from_file").load_task_file(path)
    return getattr(importlib.import_module(f"{__name__}.{name}"), class_name(name))()
