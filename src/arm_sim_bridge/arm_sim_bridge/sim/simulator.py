"""Many copies of one task's scene, stepped together on threads."""

import ctypes
import sys

import mujoco
import numpy as np
from mujoco.batch import Batch

from arm_core.spaces.layout import POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_core.support.cores import usable_cores
from arm_core.support.errors import InputError
from arm_core.support.setting_types import MAX_ARMS
from arm_sim_bridge.sim.drives import ServoDrive, TorqueDrive
from arm_sim_bridge.tasks.task import Fields, Task

ARMS_PER_THREAD = 8  # with fewer, waking a thread costs more than it saves


def _switch_off_profiler() -> None:
    """The bindings time every stage of every step, which slows it.

    `mujoco.set_mjcb_time(None)` only puts their timer back, so this clears the C global.
    """
    bindings = ctypes.CDLL(sys.modules[mujoco.mj_step.__module__].__file__)
    ctypes.c_void_p.in_dll(bindings, "mjcb_time").value = None


class Simulator:
    """`arms` independent arms. Results do not depend on the number of threads (0: all cores)."""

    def __init__(
        self,
        task: Task,
        arms: int,
        threads: int = 0,
        keep_looks: bool = False,
        timestep: float | None = None,
    ) -> None:
        if not 1 <= arms <= MAX_ARMS:
            raise InputError(f"Cannot simulate {arms} arms. Ask for 1 to {MAX_ARMS:,}.")
        self.task, self.arms = task, arms
        scene = task.scene()
        scene.compiler.discardvisual = not keep_looks
        self.timestep: float = timestep or scene.option.timestep
        scene.option.timestep = self.timestep
        threads = threads or min(usable_cores(), max(arms // ARMS_PER_THREAD, 1))
        self.batch = Batch(scene.compile(), arms, threads)
        _switch_off_profiler()
        interface, substeps = task.interface, round(1 / (task.rate * self.timestep))
        kind = ServoDrive if task.robot.takes_positions else TorqueDrive
        self.drive: ServoDrive | TorqueDrive = kind(self.batch, interface, substeps)
        self._quaternions = self.batch.bind("xquat")
        # Live views. As in the published recordings, poses are one substep behind the angles.
        self._fields = {
            POSITION: self.batch.bind("qpos")[:, : interface.joints],
            VELOCITY: self.batch.bind("qvel")[:, : interface.joints],
            **{pose: self.batch.body(pose).xpos for pose in interface.measured_poses},
        }

    def reset(self, rng: np.random.Generator) -> Array:
        """Start a random episode on every arm. Returns observations (arms, obs_dim)."""
        task = self.task
        fields = task.draw_start(rng, self.arms)
        speeds = rng.uniform(-task.start_speed, task.start_speed, self._fields[VELOCITY].shape)
        return self._start(fields | {POSITION: task.robot.start, VELOCITY: speeds}, rng)

    def reset_to(self, observations: Array) -> Array:
        """Start from recorded observations, one for all arms or one each, with bodies at rest."""
        shape = (self.arms, self.task.layout.obs_dim)
        if np.shape(observations) not in (shape, shape[1:]) or not np.isfinite(observations).all():
            raise InputError(f"A start observation must be finite and of shape {shape[1:]}.")
        return self._start(self.task.layout.split(np.broadcast_to(observations, shape)), None)

    def reset_scene(self, rng: np.random.Generator) -> None:
        """Place the objects anew, as a person would, and leave the arm where it is."""
        self._start(self.measure() | self.task.draw_start(rng, self.arms), rng)

    def step(self, actions: Array) -> Array:
        """Apply `actions` (arms, action_dim), clipped, for one control period."""
        shape = (self.arms, self.task.layout.action_dim)
        if np.shape(actions) != shape or not np.isfinite(actions).all():
            raise InputError(f"Actions must be finite and of shape {shape}.")
        self.drive.run(np.asarray(actions))
        return self.task.interface.observe(self._fields | self.drive.measure())

    def measure(self) -> Fields:
        """A copy of what the sensors read."""
        return {name: view.copy() for name, view in self._fields.items()} | self.drive.measure()

    def orientations(self, pose: str) -> Array:
        """Quaternions (arms, 4) as w, x, y, z."""
        return self._quaternions[:, self.batch.model.body(pose).id]

    def _start(self, fields: Fields, rng: np.random.Generator | None) -> Array:
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        for name in (POSITION, VELOCITY):
            self._fields[name][:] = fields[name]
        self.task.place(self.batch, fields)
        self.drive.start(fields, rng)
        self.batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        return self.task.interface.observe(self.measure())
