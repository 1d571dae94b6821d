"""From a task's name to the task. MuJoCo is imported only when one is asked for."""

import importlib
from typing import TYPE_CHECKING

from arm_core.support.lookup import task_class_name, task_file
from arm_core.support.trust import require_trust, trust

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task


def load_task(name: str) -> "Task":
    """A shipped task, or the task in a file that the user has named at some time."""
    path = task_file(name)
    if path is None:
        module = importlib.import_module(f"arm_sim_bridge.tasks.{name}")
        return getattr(module, task_class_name(name))()
    require_trust(name)
    from arm_sim_bridge.setups.task_files import load_task_file

    return load_task_file(path)


def load_named_task(name: str) -> "Task":
    """For a name that comes from the user, and not from a stored file."""
    task_file(name)  # A misspelt name is refused before it is remembered.
    trust(name)
    return load_task(name)
