"""Many copies of one task's scene, stepped together on threads."""

import ctypes
import sys

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from arm_core.rollouts.variation import Variation
from arm_core.spaces.layout import POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_core.support.cores import usable_cores
from arm_core.support.errors import InputError, TrgailError
from arm_core.support.setting_types import MAX_ARMS
from arm_sim_bridge.sim.drives import ServoDrive, TorqueDrive
from arm_sim_bridge.sim.scene_variation import SceneVariation, prepare_scene
from arm_sim_bridge.tasks.meshes import add_meshes
from arm_sim_bridge.tasks.task import Fields, Task

ARMS_PER_THREAD = 8  # with fewer, waking a thread costs more than it saves
MOST_DRAWS = 12  # of a start. A task whose bodies always overlap means them to.

OUT_OF_MEMORY = (mujoco.mjtWarning.mjWARN_CONTACTFULL, mujoco.mjtWarning.mjWARN_CNSTRFULL)
MEMORY_REMEDY = "Raise the scene's `memory`, or let fewer geoms collide."
STABILITY_REMEDY = (
    "In the task's scene, shorten `option.timestep`, or check its masses, gains and overlaps."
)


class Simulator:
    """`arms` independent arms. Results do not depend on the number of threads (0: all cores).

    `keep_looks` keeps the geoms that are only for pictures. `timestep` (s) replaces the scene's.
    With a `variation`, each arm draws its own scene at each reset. It still measures the truth.
    """

    def __init__(
        self,
        task: Task,
        arms: int,
        threads: int = 0,
        keep_looks: bool = False,
        timestep: float | None = None,
        variation: Variation | None = None,
    ) -> None:
        if not 1 <= arms <= MAX_ARMS:
            raise InputError(f"Cannot simulate {arms} arms. Ask for 1 to {MAX_ARMS:,}.")
        self.task = task
        self.arms = arms
        if variation and variation.is_only_of_looks:
            variation = None

        scene = task.scene()
        scene.compiler.discardvisual = not keep_looks
        self.timestep: float = timestep or scene.option.timestep
        scene.option.timestep = self.timestep
        if variation:
            prepare_scene(scene, task, variation)
        if keep_looks:
            add_meshes(scene, task.robot)
        if threads == 0:
            threads = min(usable_cores(), max(arms // ARMS_PER_THREAD, 1))
        self.batch = Batch(scene.compile(), arms, threads)
        _switch_off_profiler()
        _switch_off_log()

        interface = task.interface
        substeps = round(1 / (task.rate * self.timestep))
        drive_class = ServoDrive if task.robot.takes_positions else TorqueDrive
        self.drive: ServoDrive | TorqueDrive = drive_class(self.batch, interface, substeps)
        if isinstance(self.drive, ServoDrive) and (variation or task.stops_at_contact):
            self.drive.stop_at_contact(allows_taps=not (variation and variation.forbid_taps))
        self._variation = SceneVariation(self.batch, task, variation) if variation else None

        # Live views. As in the published recordings, poses are one substep behind the angles.
        self._angles = self.batch.bind("qpos")[:, : interface.joints]
        self._speeds = self.batch.bind("qvel")[:, : interface.joints]
        self._quaternions = self.batch.bind("xquat")
        self._poses = {
            name: (
                task.layout.field(name).rules,
                self.batch.body(name).xpos,
                self.orientations(name),
            )
            for name in interface.measured_poses
        }

    def reset(self, rng: np.random.Generator) -> Array:
        """Start a random episode on every arm. Returns observations (arms, obs_dim)."""
        if self._variation:
            return self._start_varied(self._variation, {}, rng)
        return self._start(self._draw_start(rng), rng)

    def reset_to(self, observations: Array) -> Array:
        """Start from recorded observations, one for all arms or one each, with bodies at rest."""
        shape = (self.arms, self.task.layout.obs_dim)
        if np.shape(observations) not in (shape, shape[1:]) or not np.isfinite(observations).all():
            raise InputError(f"A start observation must be finite and of shape {shape[1:]}.")
        fields = self.task.layout.split(np.broadcast_to(observations, shape))
        return self._start(fields, rng=None)

    def reset_scene(self, rng: np.random.Generator) -> None:
        """Place the objects anew, as a person would, and leave the arm where it is."""
        measured = self.measure()
        if self._variation:
            arm = {name: measured[name] for name in measured.keys() - set(self.task.poses)}
            self._start_varied(self._variation, arm, rng)
        else:
            self._start(measured | self.task.draw_start(rng, self.arms), rng)

    def step(self, actions: Array) -> Array:
        """Apply `actions` (arms, action_dim), clipped, for one control period.

        Returns observations (arms, obs_dim). Raises `TrgailError` if the physics is unstable.
        """
        shape = (self.arms, self.task.layout.action_dim)
        if np.shape(actions) != shape or not np.isfinite(actions).all():
            raise InputError(f"Actions must be finite and of shape {shape}.")
        try:
            self.drive.run(np.asarray(actions))
        except SimulationError as error:
            raise self._failure(error) from error
        self._refuse_warnings()
        return self.task.interface.observe(self._read_sensors())

    def step_physics(self) -> None:
        """Advance by one `timestep` with the drive's present controls. Checked as `step` is."""
        try:
            self.batch.step()
        except SimulationError as error:
            raise self._failure(error) from error
        self._refuse_warnings()

    def measure(self) -> Fields:
        """A copy of what the sensors read, each (arms, width)."""
        return {name: values.copy() for name, values in self._read_sensors().items()}

    def orientations(self, pose: str) -> Array:
        """Quaternions (arms, 4) as w, x, y, z."""
        return self._quaternions[:, self.batch.model.body(pose).id]

    def _read_sensors(self) -> Fields:
        fields = {POSITION: self._angles, VELOCITY: self._speeds}
        for name, (rules, positions, quaternions) in self._poses.items():
            fields[name] = rules.from_pose(positions, quaternions)
        return fields | self.drive.measure()

    def _draw_start(self, rng: np.random.Generator) -> Fields:
        task = self.task
        fields = task.draw_start(rng, self.arms)
        speeds = rng.uniform(-task.start_speed, task.start_speed, self._speeds.shape)
        return fields | {POSITION: task.robot.start, VELOCITY: speeds}

    def _start_varied(
        self, variation: SceneVariation, kept: Fields, rng: np.random.Generator
    ) -> Array:
        """A start that overlaps or is already solved is drawn again. `kept` is never drawn."""
        variation.vary_model(rng)
        fields = variation.vary_start(self._draw_start(rng), rng)
        for _ in range(MOST_DRAWS):
            observations = self._start(fields | kept, rng)
            is_poor = variation.overlapping() | self.task.success(
                self.task.layout.split(observations)
            )
            if not is_poor.any():
                break
            others = variation.vary_start(self._draw_start(rng), rng)
            fields = {
                name: np.where(is_poor[:, None], others[name], fields[name]) for name in fields
            }
        variation.vary_friction(rng)
        if isinstance(self.drive, ServoDrive):
            self.drive.set_lag(variation.draw_servo_lag(rng))
        return observations

    def _start(self, fields: Fields, rng: np.random.Generator | None) -> Array:
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._angles[:] = fields[POSITION]
        self._speeds[:] = fields[VELOCITY]
        self.task.place(self.batch, fields)
        if self._variation:
            self._variation.rest_object()
        self.drive.start(fields, rng)
        self.batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        return self.task.interface.observe(self._read_sensors())

    def _refuse_warnings(self) -> None:
        """After a bad value MuJoCo resets that arm and goes on. It only counts a warning."""
        warnings = self.batch.warning  # (arms, kinds, 2): a detail, and a count since the reset
        if np.count_nonzero(warnings) == 0:
            return
        arm, kind, _ = np.argwhere(warnings)[0]
        cause = mujoco.mju_warningText(kind, warnings[arm, kind, 0])
        first_sentence = cause.split(". ")[0].rstrip(".")
        remedy = MEMORY_REMEDY if mujoco.mjtWarning(kind) in OUT_OF_MEMORY else STABILITY_REMEDY
        raise TrgailError(f"{self.task.name}: the physics is unstable ({first_sentence}). {remedy}")

    def _failure(self, error: SimulationError) -> TrgailError:
        cause = self.batch.error(int(error.ids[0])).partition("\n")[0]
        remedy = MEMORY_REMEDY if "memory" in cause else STABILITY_REMEDY
        return TrgailError(f"{self.task.name}: MuJoCo cannot simulate it ({cause}). {remedy}")


def _switch_off_profiler() -> None:
    """The bindings time every stage of every step, which slows it.

    `mujoco.set_mjcb_time(None)` only puts their timer back, so this clears the C global.
    """
    bindings = ctypes.CDLL(sys.modules[mujoco.mj_step.__module__].__file__)
    ctypes.c_void_p.in_dll(bindings, "mjcb_time").value = None


def _switch_off_log() -> None:
    """MuJoCo would print a warning for each arm, and write it to MUJOCO_LOG.TXT. We raise one."""
    config = mujoco.MjLogConfig.get()
    config.logto_console = False
    config.logto_file = False
    config.set()
