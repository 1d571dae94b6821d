"""Find the mistakes in a user's task as it is loaded, and not in the middle of a run."""

import difflib

import mujoco
import numpy as np

from arm_core.spaces.arm_interface import LOWEST_RATE
from arm_core.spaces.layout import GRIPPER, HAND, POSITION, VELOCITY
from arm_core.support.errors import InputError
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import Task

MAX_HORIZON = 100_000  # steps
HIGHEST_RATE = 1000  # Hz
TRIAL_ARMS = 2


def refuse_misspelt_members(task_class: type[Task]) -> None:
    """A misspelt `horizon` would leave the default in force. Unrelated names are the user's own."""
    known = {name for name in (*dir(Task), *Task.__annotations__) if not name.startswith("_")}
    own = {name for name in vars(task_class) if not name.startswith("_")}
    for name in own - known:
        nearest = difflib.get_close_matches(name, known - own, n=1, cutoff=0.8)
        if nearest:
            raise InputError(f"a task has no field '{name}'. Did you mean '{nearest[0]}'?")


def check_members(task: Task) -> None:
    def require(member: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise InputError(f"'{member}' is {getattr(task, member)!r}. Give {wanted}.")

    require("robot_name", isinstance(task.robot_name, str), "a robot's name or a profile's path")
    require("poses", _are_pose_names(task.poses), "different names, 'hand' among them")
    horizon_fits = type(task.horizon) is int and 0 < task.horizon <= MAX_HORIZON
    require("horizon", horizon_fits, f"1 to {MAX_HORIZON:,} steps")
    rate_fits = type(task.rate) in (int, float) and LOWEST_RATE <= task.rate <= HIGHEST_RATE
    require("rate", rate_fits, f"{LOWEST_RATE:g} to {HIGHEST_RATE:,} Hz")
    require("gripper", type(task.gripper) is bool, "True or False")


def try_out(task: Task) -> None:
    """Build the scene, reset it, and call the success test and the script once."""
    if task.gripper and not task.robot.gripper:
        raise InputError("'gripper' is true, and the robot's profile has none. Add one to it.")
    if not task.has_scene:
        return
    _check_model(task, task.scene().compile())

    rng = np.random.default_rng(0)
    for name, places in task.draw_start(rng, TRIAL_ARMS).items():
        if name not in task.poses or np.shape(places) not in ((TRIAL_ARMS, 3), (TRIAL_ARMS, 7)):
            raise InputError(f"'draw_start' gives '{name}'. Give poses, each of shape (arms, 3).")
    observations = Simulator(task, TRIAL_ARMS).reset(rng)
    for rows in (observations, observations[0]):  # of many arms, and of one
        success = np.asarray(task.success(task.layout.split(rows)))
        if success.shape != rows.shape[:-1] or success.dtype != bool:
            raise InputError("'success' must give a bool for each arm. Index fields as [..., 0].")
    if task.has_script:
        task.script(task.layout.split(observations[0]))


def _are_pose_names(poses: object) -> bool:
    if not isinstance(poses, tuple | list):
        return False
    if not all(isinstance(name, str) and name.isidentifier() and name.isascii() for name in poses):
        return False
    field_names = [*poses, POSITION, VELOCITY, GRIPPER]
    return HAND in poses and len(set(field_names)) == len(field_names)


def _check_model(task: Task, model: mujoco.MjModel) -> None:
    bodies = {model.body(index).name for index in range(model.nbody)}
    for pose in task.poses:
        if pose not in bodies:
            raise InputError(f"'poses' names '{pose}', and the scene has no such body. Add one.")

    physics_hz = 1 / model.opt.timestep
    substeps = physics_hz / task.rate
    if abs(substeps - round(substeps)) > 1e-6 or substeps < 0.5:
        raise InputError(f"'rate' must divide the scene's {physics_hz:g} steps a second.")

    fingers = 2 if task.gripper else 0
    motors = len(task.robot.joints) + fingers if task.robot.takes_positions else 0
    if model.nu != motors:
        raise InputError(
            "'scene' has other motors than the task. Begin it with self.arm_on_table()."
        )
