"""What a task asks for, in a line."""

import ast
import inspect
from pathlib import Path

from arm_core.support.lookup import task_file
from arm_sim_bridge.tasks.task import Task


def goal_of(task: Task) -> str:
    """The first paragraph of its class's docstring, or else of its file's."""
    text = type(task).__doc__
    if not text:
        file = task_file(task.name) or Path(inspect.getfile(type(task)))
        text = ast.get_docstring(ast.parse(file.read_bytes())) or ""
    first_paragraph = text.strip().partition("\n\n")[0]
    return " ".join(first_paragraph.split())
