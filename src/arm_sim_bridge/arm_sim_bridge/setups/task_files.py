"""A user's own task: a Python file with one subclass of `Task`, tried once as it is loaded."""

import difflib
import hashlib
import inspect
import runpy
import traceback
from functools import cache
from pathlib import Path

import numpy as np

from arm_core.spaces.arm_interface import LOWEST_RATE
from arm_core.spaces.layout import GRIPPER, HAND, POSITION, VELOCITY
from arm_core.support.errors import InputError
from arm_core.support.lookup import profile_path
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import Task

MODULE = "task_file"
MAX_HORIZON = 100_000
TRIAL_ARMS = 2


@cache
def load_task_file(path: Path) -> Task:
    try:
        task = _instantiate(path)
        _check_fields(task)
        task.robot_name = str(profile_path(task.robot_name, path.parent))
        task.digest = _digest(path, task)
        if task.gripper and not task.robot.gripper:
            raise InputError("'gripper' is true, and the robot's profile has none. Add one to it.")
        if task.has_scene:
            _try_out(task)
    except Exception as error:  # whatever the user's code raises
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", None)
        cause = " ".join(str(getattr(error, "msg", None) or error).split())[:250]
        if not isinstance(error, InputError):
            cause = f"{type(error).__name__}: {cause}. Correct the task."
        raise InputError(f"{path}{f', line {line}' * bool(line)}: {cause}") from error
    return task


def _digest(path: Path, task: Task) -> str:
    """It does not depend on how an editor has saved the file."""
    lines = filter(None, map(str.rstrip, path.read_text("utf-8-sig", "replace").splitlines()))
    return hashlib.sha256(repr([*lines, task.robot]).encode()).hexdigest()[:10]


def _instantiate(path: Path) -> Task:
    defined = runpy.run_path(str(path), run_name=MODULE).values()
    kinds = [
        k for k in defined if inspect.isclass(k) and issubclass(k, Task) and k.__module__ == MODULE
    ]
    if len(kinds) != 1:
        raise InputError(f"defines {len(kinds)} subclasses of Task. Define one.")
    known = [name for name in (*dir(Task), *Task.__annotations__) if not name.startswith("_")]
    own = {name for name in vars(kinds[0]) if not name.startswith("_")}
    for name in own - set(known):
        for meant in difflib.get_close_matches(name, set(known) - own, n=1, cutoff=0.8):
            raise InputError(f"a task has no field '{name}'. Did you mean '{meant}'?")
    task = kinds[0]()
    task.name = str(path)
    return task


def _check_fields(task: Task) -> None:
    poses, reserved = task.poses, (POSITION, VELOCITY, GRIPPER)
    named = isinstance(poses, tuple | list) and all(
        isinstance(p, str) and p.isidentifier() and p.isascii() for p in poses
    )
    rules = {
        "robot_name": (isinstance(task.robot_name, str), "a robot's name or a profile's path"),
        "poses": (
            named and HAND in poses and len({*poses, *reserved}) == len(poses) + len(reserved),
            "different names, 'hand' among them",
        ),
        "horizon": (
            type(task.horizon) is int and 0 < task.horizon <= MAX_HORIZON,
            f"1 to {MAX_HORIZON:,} steps",
        ),
        "rate": (
            type(task.rate) in (int, float) and LOWEST_RATE <= task.rate <= 1000,
            f"{LOWEST_RATE:g} to 1,000 Hz",
        ),
        "gripper": (type(task.gripper) is bool, "True or False"),
    }
    for name, (holds, wanted) in rules.items():
        if not holds:
            raise InputError(f"'{name}' is {getattr(task, name)!r}. Give {wanted}.")


def _try_out(task: Task) -> None:
    model = task.scene().compile()
    for pose in task.poses:
        if pose not in (model.body(index).name for index in range(model.nbody)):
            raise InputError(f"'poses' names '{pose}', and the scene has no such body. Add one.")
    substeps = 1 / (task.rate * model.opt.timestep)
    if abs(substeps - round(substeps)) > 1e-6 or substeps < 0.5:
        raise InputError(
            f"'rate' must divide the scene's {1 / model.opt.timestep:g} steps a second."
        )
    if model.nu != (len(task.robot.joints) + 2 * task.gripper) * task.robot.takes_positions:
        raise InputError(
            "'scene' has other motors than the task. Begin it with self.arm_on_table()."
        )
    rng = np.random.default_rng(0)
    for name, places in task.draw_start(rng, TRIAL_ARMS).items():
        if name not in task.poses or np.shape(places) != (TRIAL_ARMS, 3):
            raise InputError(f"'draw_start' gives '{name}'. Give poses, each of shape (arms, 3).")
    observations = Simulator(task, TRIAL_ARMS).reset(rng)
    for rows in (observations, observations[0]):
        success = np.asarray(task.success(task.layout.split(rows)))
        if success.shape != rows.shape[:-1] or success.dtype != bool:
            raise InputError("'success' must give a bool for each arm. Index fields as [..., 0].")
    if task.has_script:
        task.script(task.layout.split(observations[0]))
