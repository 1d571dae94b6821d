"""The motors of simulated arms: ideal torque sources, or a driver's position controller."""

import numpy as np
from mujoco.batch import Batch

from arm_core.robot.limits import Limiter
from arm_core.spaces.arm_interface import CLOSES_ABOVE, ArmInterface
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.servo_scene import FINGER_FORCE, FINGER_TRAVEL

MOST_DELAY = 0.8  # control periods
SPREAD = 1.25  # the most by which gains and the fingers' speed are scaled, either way
FRICTION_SPREAD = 1.4


class TorqueDrive:
    def __init__(self, batch: Batch, interface: ArmInterface, substeps: int) -> None:
        self._batch, self._substeps = batch, substeps
        # The motors are ideal, and MuJoCo's actuators would add to the cost of each step.
        self.torques = batch.bind("qfrc_applied")[:, : interface.joints]
        self._bounds = interface.lowest, interface.highest

    def measure(self) -> dict[str, Array]:
        return {}

    def start(self, fields: dict[str, Array], rng: np.random.Generator | None) -> None:
        pass

    def run(self, actions: Array) -> None:
        np.clip(actions, *self._bounds, out=self.torques)
        self._batch.step(nstep=self._substeps)


class ServoDrive:
    """The guard's limits, a delay, and a trajectory controller that ramps to each target."""

    def __init__(self, batch: Batch, interface: ArmInterface, substeps: int) -> None:
        self._batch, self._interface, self._substeps = batch, interface, substeps
        joints, model = interface.joints, batch.model
        self._period = substeps * model.opt.timestep
        self._limiter = Limiter(interface.robot, self._period)
        self._angles, self._controls = batch.bind("qpos")[:, :joints], batch.bind("ctrl")
        self._fingers = batch.bind("qpos")[:, joints : joints + 2 * interface.has_gripper]
        self.torques = batch.bind("actuator_force")[:, :joints]
        # A desired speed acts as a target that is this many seconds ahead.
        self._lead = model.actuator_biasprm[:joints, 2] / model.actuator_biasprm[:joints, 1]
        self._delay = np.zeros((batch.nsim, 1))
        self._before = self._target = self._angles.copy()

    def measure(self) -> dict[str, Array]:
        if not self._interface.has_gripper:
            return {}
        return {GRIPPER: (self._fingers.mean(1, keepdims=True) / FINGER_TRAVEL).clip(0, 1)}

    def start(self, fields: dict[str, Array], rng: np.random.Generator | None) -> None:
        """With `rng`, each arm gets a delay and dynamics of its own. Else they are nominal."""
        batch, model = self._batch, self._batch.model
        self._fingers[:] = FINGER_TRAVEL * fields.get(GRIPPER, 0)
        self._before = self._target = self._angles.copy()
        self.follow(self._target, 0 * self._target)
        self.grip(np.zeros(batch.nsim))

        def scales(spread: float, count: int) -> Array:
            shape = (batch.nsim, count, 1)
            return spread ** rng.uniform(-1, 1, shape) if rng else np.ones(shape)

        gains = scales(SPREAD, model.nu)
        for name in ("actuator_gainprm", "actuator_biasprm"):
            batch.expand(name)[:] = getattr(model, name) * gains
        batch.expand("pair_friction")[:] = model.pair_friction * scales(
            FRICTION_SPREAD, model.npair
        )
        self._delay[:] = rng.uniform(0, MOST_DELAY, self._delay.shape) if rng else 0

    def follow(self, angles: Array, speeds: Array) -> None:
        self._controls[:, : self._interface.joints] = angles + self._lead * speeds

    def grip(self, values: Array) -> None:
        force = np.where(values > CLOSES_ABOVE, FINGER_FORCE, -FINGER_FORCE)
        self._controls[:, self._interface.joints :] = force[:, None]

    def run(self, actions: Array) -> None:
        target, gripper = self._interface.command(actions, self._angles)
        target = self._limiter.limit(target, self._angles, self._target)
        if gripper is not None:
            self.grip(gripper)
        old, new = self._target - self._before, target - self._target
        for substep in range(self._substeps):
            progress = (substep + 0.5) / self._substeps - self._delay
            travel = np.where(progress < 0, old, new)
            self.follow(self._target + progress * travel, travel / self._period)
            self._batch.step()
        self._before, self._target = self._target, target
