"""The tasks, robots and files that users name. These are checked before any library is loaded."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from arm_core.support.errors import InputError, suggestion
from arm_core.support.gymnasium_ids import arguments_of, id_of, is_same_id, lacks_arguments
from arm_core.support.gymnasium_ids import is_gymnasium_id as is_gymnasium_id

TASK_NAMES = (
    "pusher",
    "striker",
    "thrower",
    "franka_push",
    "franka_can",
    "franka_peg",
    "franka_upright",
)
DEFAULT_TASK = "pusher"
DEFAULT_ROBOT = "fr3"
STANDIN = "standin"
STANDIN_TASK = "franka_push"
HARDWARE_NAMES = ("fr3", "panda", "iiwa", "gen3", "ur5e", "xarm7")
LONGEST_SHORT_NAME = 60
POLICY_FILE = "policy.onnx"
PROFILES = Path(__file__).parents[1] / "robot" / "profiles"


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. pathlib would raise an error for a file named `~draft`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def task_class_name(task: str) -> str:
    """FrankaPush for franka_push."""
    return task.title().replace("_", "")


def short_name(task: str) -> str:
    """For folders and titles: a file's stem, or a Gymnasium id and its arguments' values."""
    if is_gymnasium_id(task):
        parts = [re.split("[:/]", id_of(task))[-1], *map(str, arguments_of(task).values())]
        return re.sub(r"[^\w.]+", "-", "-".join(parts))[:LONGEST_SHORT_NAME].strip("-")
    return Path(task).stem


def suits_task(recorded: str, task: str) -> bool:
    """Whether what was made for `recorded` serves `task`.

    A task's file may have moved. A Gymnasium id's arguments may be changed, but not forgotten.
    """
    if is_same_id(recorded, task):
        return not lacks_arguments(task, recorded)
    return Path(recorded).name == Path(task).name


def task_file(task: str) -> Path | None:
    """None for a shipped task's name."""
    if task in TASK_NAMES:
        return None
    if not task.lower().endswith(".py"):
        raise InputError(f"There is no task '{task}'. {suggestion(task, TASK_NAMES)}")
    path = user_path(task).absolute()
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the task's file with --task.")
    return path


def profile_path(name: str, beside: Path = Path()) -> Path:
    """The file of a shipped profile, or else `name` as a path, taken from `beside`."""
    offered = (STANDIN, *HARDWARE_NAMES)
    return shipped_or_own(name, PROFILES, beside, "robot or profile", offered).absolute()


def profile_name(path: Path) -> str:
    """The inverse of `profile_path`. A shipped profile's name holds on any machine."""
    return path.stem if path.parent.resolve() == PROFILES.resolve() else str(path)


def shipped_or_own(
    name: str, folder: Path, beside: Path, what: str, offered: Iterable[str] = ()
) -> Path:
    """The YAML file of that name in `folder`, or else the path, taken from `beside`."""
    shipped = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    path = shipped.get(name, beside / user_path(name))
    if not path.is_file():
        remedy = "Check the path." if path.suffix else suggestion(name, offered or shipped)
        raise InputError(f"{name}: no such {what}. {remedy}")
    return path
