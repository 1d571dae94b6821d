"""What a task defines: its scene, its reset and its success test."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import mujoco
import numpy as np
from mujoco.batch import Batch

from arm_core import __version__
from arm_core.robot import rotations
from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.rollouts.variation import Amount, Variation
from arm_core.spaces.arm_interface import ArmInterface, arm_layout, finger_gap
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import GRIPPER, Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, printable, suggestion
from arm_core.support.lookup import DEFAULT_ROBOT, TASK_NAMES
from arm_sim_bridge.tasks import servo_scene
from arm_sim_bridge.tasks.camera_mounts import CameraMount

FREE_BODY_DOFS = 6
POSE_WIDTH = 7
PICTURE_SIZE = 64  # pixels
OBJECT = "object"
GOAL = "goal"
POINTING_DOWN = np.array([0.0, 1.0, 0.0, 0.0])  # with the fingers to the left and the right

Fields = dict[str, Array]
"""Observations split by field name, each (..., width)."""


class Task:
    """A scene whose bodies `poses` are observed. Methods work on many arms at once."""

    name: str
    digest = ""  # of a task's file and its robot
    robot_name = DEFAULT_ROBOT
    other_arm = ""  # that it has been given in place of its own
    poses: tuple[str, ...] = ("hand", "object", "goal")
    oriented: tuple[str, ...] = ()  # those of the poses whose orientation is observed too
    symmetry: Mapping[str, int] = {}  # of oriented bodies: 4 for a square peg, 0 for a round one
    gripper = False
    horizon = 100  # steps; no episode ends early
    rate = 20.0  # Hz
    varied: Mapping[str, Amount] = {}  # the ranges of training that differ from the preset's
    movable = False  # whether it is the same task with all its poses moved along the table
    stops_at_contact = False  # whether a force over the profile's limit always stops the arm
    tolerance = 0.015  # m, the precision that it needs, to which a script's hand is steady
    start_speed = 0.005  # rad/s, the most that a joint moves at reset
    view_centre = (0.38, 0.0, 0.27)  # m, where pictures of the scene look
    view_width = 1.5  # m
    camera_mounts: Mapping[str, CameraMount] = {}  # the simulated cameras, by name

    @cached_property
    def robot(self) -> RobotProfile:
        return load_robot(self.robot_name)

    def on_arm(self, robot_name: str, robot: RobotProfile) -> Self:
        """The same task for another arm."""
        other = copy.copy(self)
        for cached in ("layout", "interface"):
            vars(other).pop(cached, None)
        other.robot_name = robot_name
        other.robot = robot
        other.other_arm = Path(robot_name).stem
        return other

    def check_variation(self, variation: Variation) -> None:
        """Its success test may depend on the object's size and the goal's place."""
        for name, body in (("object_scale", OBJECT), ("goal_offset", GOAL)):
            concerns_it = body in self.poses or (self.name not in TASK_NAMES and body == OBJECT)
            if variation.varies(name) and concerns_it and name not in self.varied:
                remedy = "Leave it out, or give a range for it in the task's 'varied'."
                raise InputError(f"{self.name}: does not say that {name} may vary. {remedy}")

    def check_cameras(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.camera_mounts:
                remedy = "Give it 'camera_mounts', or use a task such as franka_push."
                if self.camera_mounts:
                    remedy = suggestion(name, self.camera_mounts)
                raise InputError(f"{self.name}: has no camera '{printable(name)}'. {remedy}")

    def camera_fields(self, names: Sequence[str], size: int | None = None) -> tuple[Field, ...]:
        """Of square pictures, `size` pixels wide."""
        self.check_cameras(names)
        side = size or PICTURE_SIZE
        return tuple(Field.image(name, side, side) for name in dict.fromkeys(names))

    @cached_property
    def layout(self) -> Layout:
        return self.layout_on(self.robot)

    def layout_on(self, robot: RobotProfile) -> Layout:
        """The task's fields, with the joints of another arm."""
        located = [
            Field.pose(name, self.symmetry.get(name, 1))
            if name in self.oriented
            else Field.position(name)
            for name in self.poses
        ]
        return arm_layout(robot, self.rate, located, self.gripper)

    @cached_property
    def interface(self) -> ArmInterface:
        return ArmInterface(self.layout, self.robot)

    @property
    def fingerprint(self) -> str:
        """What two hosts must share to simulate the same steps."""
        task = f"{Path(self.name).name} {self.digest}".strip()
        if self.other_arm:
            task += f" on {self.other_arm}"
        return f"{task} with trgail {__version__} and MuJoCo {mujoco.__version__}"

    @property
    def shipped_demos(self) -> Path:
        return Path(__file__).parents[1] / "demos" / f"{self.name}.hdf5"

    def scene(self) -> mujoco.MjSpec:
        """The model. The arm's joints come first, in the profile's order."""
        raise InputError(f"{self.name}: has no scene to simulate. Add one, or give a real --robot.")

    @property
    def has_scene(self) -> bool:
        return type(self).scene is not Task.scene

    def require_scene(self) -> None:
        if not self.has_scene:
            self.scene()  # which raises the error

    def arm_on_table(self) -> mujoco.MjSpec:
        """The start of a scene, for an arm that takes positions."""
        return servo_scene.arm_on_table(self.robot, self.gripper)

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        """Random positions (arms, 3) or poses (arms, 7) of the bodies that `place` moves."""
        return {}

    def place(self, batch: Batch, fields: Fields) -> None:
        """Move the task's bodies to their places in `fields`. This does free and mocap bodies."""
        for name in fields.keys() & set(self.poses) - {"hand"}:
            body = batch.model.body(name)
            pose = np.asarray(fields[name])
            if body.mocapid[0] >= 0:
                batch.bind("mocap_pos")[:, body.mocapid[0]] = pose[..., :3]
                if pose.shape[-1] == POSE_WIDTH:
                    batch.bind("mocap_quat")[:, body.mocapid[0]] = pose[..., 3:]
            elif body.dofnum[0] == FREE_BODY_DOFS:
                first = batch.model.jnt_qposadr[body.jntadr[0]]
                batch.bind("qpos")[:, first : first + pose.shape[-1]] = pose

    def finger_gap(self, fields: Fields) -> Array:
        """Metres between the fingers of each arm, which means the same for any gripper."""
        return finger_gap(self.robot, fields[GRIPPER][..., 0])

    def goal_distance(self, fields: Fields) -> Array:
        """Metres from the object to the goal region, 0 inside it. Define this or `success`."""
        if type(self).success is Task.success:
            raise InputError("it does not say when it is achieved. Define 'success'.")
        return 1.0 - self.success(fields)

    def shaped_reward(self, fields: Fields, actions: Array, memory: Fields) -> Array:
        """A dense reward, for experts. `memory` is empty when an episode starts."""
        return -self.goal_distance(fields)

    def script(self, fields: Fields) -> tuple[Array, float]:
        """Optional: the next position (3,) or pose (7,) of one hand, and the gripper's value."""
        raise NotImplementedError

    @property
    def has_script(self) -> bool:
        return type(self).script is not Task.script

    def success(self, fields: Fields) -> Array:
        """A bool for each arm: whether the task is achieved in this state."""
        return self.goal_distance(fields) == 0

    def trajectory_score(self, observations: Array) -> Array:
        """The paper's score of each episode in (steps, episodes, obs_dim). The best is 0."""
        return -self.goal_distance(self.layout.split(observations[-1]))


def hand_pointing_down(place: Array, yaw: float | Array) -> Array:
    """A pose (7,) for a script. At a yaw of 0 the fingers are to the left and the right."""
    return np.r_[place, rotations.multiply(rotations.from_yaw(yaw), POINTING_DOWN)]


def distance(a: Array, b: Array) -> Array:
    """Between points (..., width)."""
    return np.linalg.norm(a - b, axis=-1)


def distance_to_disc(fields: Fields, radius: float) -> Array:
    """Metres along the table from the object to a disc round the goal, 0 inside it."""
    to_centre = distance(fields["object"][..., :2], fields["goal"][..., :2])
    return np.maximum(to_centre - radius, 0)
