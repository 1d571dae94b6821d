"""The shipped tasks, by name. Each is one module, imported only when it is asked for."""

import importlib
from typing import TYPE_CHECKING

from arm_core.config_files import suggestion
from arm_core.errors import InputError

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

TASK_NAMES = ("pusher", "striker", "thrower")


def load_task(name: str) -> "Task":
    if name not in TASK_NAMES:
        raise InputError(f"There is no task '{name}'. {suggestion(name, TASK_NAMES)}")
    return getattr(importlib.import_module(f"{__name__}.{name}"), name.title())()
