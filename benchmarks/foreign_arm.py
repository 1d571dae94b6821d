"""MuJoCo Menagerie's Panda on its own floor, with a task's objects and a driver's two controllers.

The arm, its meshes, its contacts and its actuators are the package's, unchanged. The objects have
the task's sizes and masses, and MuJoCo's default contacts. None of trgail's scene code is used.
"""

import mujoco
import mujoco_menagerie
import numpy as np

from arm_core.robot.limits import Ramp
from arm_core.spaces.arm_interface import closure
from arm_core.spaces.layout import GRIPPER, POSITION, VELOCITY
from arm_sim_bridge.tasks import franka_can, franka_push

STATE_HZ = 100
JOINTS = 7
OPEN_FINGER = 0.04  # m
ENCODER_NOISE = 1e-5  # rad. Without any, the guard takes an arm at rest for a frozen driver.
STALL_SPEED = 0.005  # m/s, of a finger
STALL_SECONDS = 0.05
TASKS = {"franka_push": (franka_push, 0.2), "franka_can": (franka_can, 0.15)}  # and kg

PROFILE = f"""\
extends: panda
hardware: true
state_rate: {STATE_HZ}
gripper: {{action: panda_gripper/gripper_cmd, action_type: GripperCommand, open: {OPEN_FINGER}}}
"""


class ForeignArm:
    """`helps` names what the driver adds to the model: `gravity`, `feedforward` or `grip`."""

    def __init__(self, setup, helps=()):
        self._setup = setup
        self._helps = helps
        self._model = _scene(setup, helps).compile()
        self._data = mujoco.MjData(self._model)
        self._substeps = round(1 / (STATE_HZ * self._model.opt.timestep))
        self._noise = np.random.default_rng(0)
        bias = self._model.actuator_biasprm[:JOINTS]
        self._lag_seconds = bias[:, 2] / bias[:, 1]
        self.restart()

    @property
    def now(self):
        """Simulated seconds."""
        return self._data.time

    @property
    def finger(self):
        """The first finger's position, in m."""
        return float(self._data.qpos[JOINTS])

    @property
    def fingers_have_stalled(self):
        return self.now - self._fingers_moved_at > STALL_SECONDS

    def restart(self):
        """Put the arm at the profile's start pose, with its fingers open."""
        start = self._setup.robot.start
        mujoco.mj_resetData(self._model, self._data)
        self._data.qpos[:JOINTS] = start
        self._data.qpos[JOINTS : JOINTS + 2] = OPEN_FINGER
        self._ramp = Ramp(start)
        self.move_fingers(OPEN_FINGER)

    def place_object(self, rng):
        """Anywhere in the task's own start distribution."""
        joint = self._data.joint("object")
        joint.qpos = [*self._setup.task.draw_start(rng, 1)["object"][0], 1, 0, 0, 0]
        joint.qvel = 0

    def move(self, target, seconds):
        """As `joint_trajectory_controller` on a position interface, for one point."""
        self._ramp.aim(target, self.now, seconds)

    def move_fingers(self, position):
        lowest, highest = self._model.actuator_ctrlrange[JOINTS]
        self._data.ctrl[JOINTS] = lowest + (highest - lowest) * position / OPEN_FINGER
        self._fingers_moved_at = self.now

    def advance(self):
        """By one period of the joint states."""
        data = self._data
        for _ in range(self._substeps):
            angles, speeds = self._ramp.sample(data.time)
            if "feedforward" in self._helps:
                angles = angles + self._lag_seconds * speeds
            data.ctrl[:JOINTS] = angles
            mujoco.mj_step(self._model, data)
        if abs(data.qvel[JOINTS]) > STALL_SPEED:
            self._fingers_moved_at = self.now

    def measure(self):
        data = self._data
        return {
            POSITION: self._noise.normal(data.qpos[:JOINTS], ENCODER_NOISE),
            VELOCITY: data.qvel[:JOINTS].copy(),
            GRIPPER: closure(self._setup.robot, np.array([self.finger])),
            "object": data.joint("object").qpos[:3].copy(),
            "goal": self._model.body("goal").pos.copy(),
        }

    def succeeds(self, measured):
        """By the task's own test."""
        observation = self._setup.interface.observe(measured)
        return bool(self._setup.task.success(self._setup.layout.split(observation)))


def _scene(setup, helps):
    task, mass = TASKS[setup.task_name]
    scene = mujoco_menagerie.get("franka_emika_panda").spec("scene")
    scene.compiler.discardvisual = True
    if "gravity" in helps:
        for link in scene.bodies[1:]:
            link.gravcomp = 1
    if "grip" in helps:
        _grip_with(scene.actuators[JOINTS], setup.robot.gripper.effort / task.RADIUS)

    body = scene.worldbody.add_body(name="object", pos=setup.task.square_centre)
    body.add_freejoint(name="object")
    size = (task.RADIUS, task.HALF_HEIGHT, 0)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=size, mass=mass)
    goal = scene.worldbody.add_body(name="goal", pos=task.GOAL)
    if task is franka_can:
        _add_bin(goal)
    return scene


def _grip_with(actuator, stiffness):
    """`stiffness` is in N/m for each of the two fingers, which keep their speed."""
    factor = 2 * stiffness / -actuator.biasprm[1]
    actuator.gainprm *= factor
    actuator.biasprm *= factor


def _add_bin(goal):
    width = franka_can.BIN_HALF_WIDTH
    height = franka_can.WALL_HALF_HEIGHT
    thickness = franka_can.WALL_HALF_THICKNESS
    for side in (-width, width):
        box = mujoco.mjtGeom.mjGEOM_BOX
        goal.add_geom(type=box, size=(thickness, width, height), pos=(side, 0, height))
        goal.add_geom(type=box, size=(width, thickness, height), pos=(0, side, height))
