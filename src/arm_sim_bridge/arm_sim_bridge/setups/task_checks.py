"""Find the mistakes in a user's task as it is loaded, and not in the middle of a run."""

import difflib
from collections.abc import Mapping

import mujoco
import numpy as np

from arm_core.rollouts.variation import Variation
from arm_core.spaces.arm_interface import LOWEST_RATE
from arm_core.spaces.fields.pose import Pose
from arm_core.spaces.layout import GRIPPER, HAND, POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.settings_files import parse
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.camera_mounts import CameraMount
from arm_sim_bridge.tasks.task import Fields, Task

MAX_HORIZON = 100_000  # steps
HIGHEST_RATE = 1000  # Hz
TRIAL_ARMS = 2
MAX_SYMMETRY = 12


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
    are_poses = isinstance(task.oriented, tuple | list) and set(task.oriented) <= set(task.poses)
    require("oriented", are_poses, "a tuple of names from 'poses'")
    are_counts = isinstance(task.symmetry, Mapping) and all(
        name in task.oriented and type(count) is int and 0 <= count <= MAX_SYMMETRY
        for name, count in task.symmetry.items()
    )
    require("symmetry", are_counts, f"0 to {MAX_SYMMETRY} for names from 'oriented'")
    require("tolerance", type(task.tolerance) is float and task.tolerance > 0, "a length in m")
    are_mounts = (
        isinstance(task.camera_mounts, Mapping)
        and _are_pose_names([*task.poses, *task.camera_mounts])
        and all(isinstance(mount, CameraMount) for mount in task.camera_mounts.values())
    )
    require("camera_mounts", are_mounts, "a dict of CameraMount, with names that no pose has")
    require("varied", isinstance(task.varied, Mapping), "a dict of ranges")
    parse(Variation, task.varied, "'varied'")


def try_out(task: Task) -> None:
    """Build the scene, reset it, and call the success test and the script once."""
    if task.gripper and not task.robot.gripper:
        raise InputError("'gripper' is true, and the robot's profile has none. Add one to it.")
    if not task.has_scene:
        return
    _check_model(task, task.scene().compile())

    rng = np.random.default_rng(0)
    for name, places in task.draw_start(rng, TRIAL_ARMS).items():
        shape = np.shape(places)
        if name not in task.poses or shape not in ((TRIAL_ARMS, 3), (TRIAL_ARMS, 7)):
            remedy = "Give poses, each of shape (arms, 3), or (arms, 7) with a quaternion."
            raise InputError(f"'draw_start' gives '{name}' of shape {shape}. {remedy}")
        if shape[1] > 3 and Pose().problem(np.asarray(places)):
            raise InputError(f"'draw_start' gives '{name}' no unit quaternion. Normalise it.")
    observations = Simulator(task, TRIAL_ARMS).reset(rng)
    for rows in (observations, observations[0]):  # of many arms, and of one
        success = np.asarray(task.success(task.layout.split(rows)))
        if success.shape != rows.shape[:-1] or success.dtype != bool:
            raise InputError("'success' must give a bool for each arm. Index fields as [..., 0].")
    if task.has_script:
        run_script(task, task.layout.split(observations[0]))


def run_script(task: Task, fields: Fields) -> tuple[Array, float]:
    """What the script returns, checked, since a wrong shape would be broadcast in silence."""
    result = task.script(fields)
    try:
        place, gripper = result
        place = np.array(place, float)
        gripper = float(gripper)
    except (TypeError, ValueError) as error:
        remedy = "Return the hand's place and one number for the gripper."
        raise InputError(f"'script' returns {str(result)[:60]!r}. {remedy}") from error
    if place.shape not in ((3,), (7,)) or not np.isfinite(place).all():
        remedy = "Return a finite position (3,), or a pose (7,) as x, y, z, w, qx, qy, qz."
        raise InputError(f"'script' returns a place of shape {place.shape}. {remedy}")
    if len(place) > 3 and Pose().problem(place):
        raise InputError(f"'script' returns a pose that {Pose().problem(place)}. Normalise it.")
    return place, gripper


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
    for name, mount in task.camera_mounts.items():
        if mount.on not in bodies:
            raise InputError(f"the camera '{name}' is on '{mount.on}', which is no body. Name one.")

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
