"""The shipped tasks, by name. Each is one module, imported only when it is asked for."""

import importlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Union

from arm_core.config_files import suggestion
from arm_core.errors import InputError
from arm_sim_bridge.gymnasium_tasks import GymnasiumTask

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

TASK_NAMES = ("pusher", "striker", "thrower", "franka_push", "franka_can")
STANDIN, STANDIN_TASK = "standin", "franka_push"
DEFAULT_RATE = 20.0  # Hz, of an arm with no task

AnyTask = Union["Task", GymnasiumTask]


def class_name(name: str) -> str:
    return name.title().replace("_", "")


def find_task(name: str) -> AnyTask:
    """One of ours, or the Gymnasium environment of an id such as Hopper-v5."""
    return GymnasiumTask(name) if re.search(r"-v\d+$", name) else load_task(name)


def load_task(name: str) -> "Task":
    """A shipped task's name, or the path of a task's file."""
    if name.endswith(".py"):
        return importlib.import_module(f"{__name__}.task_file").load_task_file(
            Path(name).expanduser().absolute()
        )
    if name not in TASK_NAMES:
        raise InputError(f"There is no task '{name}'. {suggestion(name, TASK_NAMES)}")
    return getattr(importlib.import_module(f"{__name__}.{name}"), class_name(name))()
