"""Many copies of one task's scene, stepped together on threads."""

import ctypes
import sys

import mujoco
import numpy as np
from mujoco.batch import Batch

from arm_core.arrays import Array
from arm_core.cores import usable_cores
from arm_core.errors import InputError
from arm_sim_bridge.tasks.task import Task

MAX_ARMS = 16_384
ARMS_PER_THREAD = 8  # with fewer, waking a thread costs more than it saves


def _switch_off_profiler() -> None:
    """The bindings time every stage of every step, which takes a fifth of the step.

    `mujoco.set_mjcb_time(None)` only puts their timer back, so this clears the C global.
    """
    bindings = ctypes.CDLL(sys.modules[mujoco.mj_step.__module__].__file__)
    ctypes.c_void_p.in_dll(bindings, "mjcb_time").value = None


class Simulator:
    """`arms` independent arms. Results do not depend on the number of threads (0: all cores)."""

    def __init__(self, task: Task, arms: int, threads: int = 0, keep_looks: bool = False) -> None:
        if not 1 <= arms <= MAX_ARMS:
            raise InputError(f"Cannot simulate {arms} arms. Ask for 1 to {MAX_ARMS:,}.")
        self.task, self.arms = task, arms
        scene = task.scene()
        scene.compiler.discardvisual = not keep_looks
        model = scene.compile()
        threads = threads or min(usable_cores(), max(arms // ARMS_PER_THREAD, 1))
        self.batch = Batch(model, arms, threads)
        _switch_off_profiler()
        self.timestep: float = model.opt.timestep
        self.substeps = round(1 / (task.rate * self.timestep))
        joints = len(task.robot.joints)
        # The motors are ideal, and MuJoCo's actuators would add a twentieth to each step.
        self._torques = self.batch.bind("qfrc_applied")[:, :joints]
        self._max_torques = task.robot.max_torques
        self._quaternions = self.batch.bind("xquat")
        # Live views. As in the published recordings, poses are one substep behind the angles.
        self._fields = {
            "joint_position": self.batch.bind("qpos")[:, :joints],
            "joint_velocity": self.batch.bind("qvel")[:, :joints],
            **{pose: self.batch.body(pose).xpos for pose in task.poses},
        }

    def reset(self, rng: np.random.Generator) -> Array:
        """Start a random episode on every arm. Returns observations (arms, obs_dim)."""
        task = self.task
        shape = (self.arms, len(task.robot.joints))
        return self._start(
            {
                **task.draw_start(rng, self.arms),
                "joint_position": np.array([joint.start for joint in task.robot.joints]),
                "joint_velocity": rng.uniform(-task.start_speed, task.start_speed, shape),
            }
        )

    def reset_to(self, observations: Array) -> Array:
        """Start from recorded observations, one for all arms or one each, with bodies at rest."""
        shape = (self.arms, self.task.layout.obs_dim)
        if np.shape(observations) not in (shape, shape[1:]) or not np.isfinite(observations).all():
            raise InputError(f"A start observation must be finite and of shape {shape[1:]}.")
        return self._start(self.task.layout.split(np.broadcast_to(observations, shape)))

    def step(self, torques: Array, substeps: int | None = None) -> Array:
        """Hold `torques` (arms, joints) in Nm, clipped, for one control period or `substeps`."""
        if np.shape(torques) != self._torques.shape or not np.isfinite(torques).all():
            raise InputError(f"Torques must be finite and of shape {self._torques.shape}.")
        np.clip(torques, -self._max_torques, self._max_torques, out=self._torques)
        self.batch.step(nstep=substeps or self.substeps)
        return self.task.layout.join(self._fields)

    def orientations(self, pose: str) -> Array:
        """Quaternions (arms, 4) as w, x, y, z."""
        return self._quaternions[:, self.batch.model.body(pose).id]

    def _start(self, fields: dict[str, Array]) -> Array:
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        for name in ("joint_position", "joint_velocity"):
            self._fields[name][:] = fields[name]
        self.task.place(self.batch, fields)
        self.batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        return self.task.layout.join(self._fields)
