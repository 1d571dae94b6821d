"""From a task's name to the task. MuJoCo is imported only when one is asked for."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from arm_core.robot.other_arms import start_mismatches
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.layout import HAND
from arm_core.support.errors import InputError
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


def give_arm(task: "Task", path: Path, robot: RobotProfile) -> "Task":
    """The task with the arm of this profile in place of its own, if that can do it."""
    if robot == task.robot:
        return task
    if not (robot.takes_positions and task.robot.takes_positions):
        cause = f"cannot take the place of the arm in {task.name}, since one of them takes torques"
        raise InputError(f"{path}: {cause}. Use a task such as franka_push.")
    wrong = start_mismatches(robot, task.robot, turns=HAND in task.oriented)
    if task.gripper and not robot.gripper:
        wrong.append("it has no gripper")
    if wrong:
        remedy = "Correct the profile, or give the task another robot_name."
        raise InputError(f"{path}: does not fit {task.name}: {'; '.join(wrong)}. {remedy}")
    return task.on_arm(str(path), robot)
