"""The motors of simulated arms: ideal torque sources, or a driver's position controller."""

import numpy as np
from mujoco.batch import Batch

from arm_core.robot.limits import Limiter
from arm_core.robot.shapes import Fingers
from arm_core.spaces.arm_interface import CLOSES_ABOVE, ArmInterface
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.contact_forces import ContactForces

MAX_DELAY = 0.8  # control periods
GAIN_SPREAD = 1.25  # the most by which gains and the fingers' speed are scaled, either way
FRICTION_SPREAD = 1.4


class TorqueDrive:
    """Actions are the joints' torques, in Nm."""

    def __init__(self, batch: Batch, interface: ArmInterface, substeps: int) -> None:
        self._batch = batch
        self._interface = interface
        self._substeps = substeps
        # The motors are ideal, and MuJoCo's actuators would add to the cost of each step.
        self.torques = batch.bind("qfrc_applied")[:, : interface.joints]

    def measure(self) -> dict[str, Array]:
        """Such an arm has no gripper to measure."""
        return {}

    def start(self, fields: dict[str, Array], rng: np.random.Generator | None) -> None:
        """Ideal motors have no state to reset."""

    def run(self, actions: Array) -> None:
        """Apply `actions` (arms, joints) for one control period."""
        np.clip(actions, self._interface.lowest, self._interface.highest, out=self.torques)
        self._batch.step(nstep=self._substeps)


class ServoDrive:
    """The guard's limits, a delay, and a trajectory controller that ramps to each target."""

    def __init__(self, batch: Batch, interface: ArmInterface, substeps: int) -> None:
        self._batch = batch
        self._interface = interface
        self._substeps = substeps
        self._period = substeps * batch.model.opt.timestep
        self._limiter = Limiter(interface.robot, self._period)

        gripper = interface.robot.gripper
        self._gripper = gripper.fingers if gripper else Fingers()
        joints = interface.joints
        fingers = 2 if interface.has_gripper else 0
        self._angles = batch.bind("qpos")[:, :joints]
        self._fingers = batch.bind("qpos")[:, joints : joints + fingers]
        self._controls = batch.bind("ctrl")
        self.torques = batch.bind("actuator_force")[:, :joints]

        # MuJoCo's servo takes no desired speed. A target that is D/P seconds ahead does the same.
        bias = batch.model.actuator_biasprm[:joints]
        self._nominal_lead = bias[:, 2] / bias[:, 1]
        self._lead_seconds = self._nominal_lead
        self._delay = np.zeros((batch.nsim, 1))  # control periods
        self._target = self._angles.copy()
        self._previous_target = self._target
        self._forces: ContactForces | None = None
        self._tap_seconds = 0.0
        self._seconds_over_limit = np.zeros(batch.nsim)
        self._is_stopped = np.zeros(batch.nsim, bool)

    def stop_at_contact(self, allows_taps: bool) -> None:
        """From now on, as the guard does, hold an arm whose force has been over the limit."""
        robot = self._interface.robot
        if robot.contact:
            self._forces = ContactForces(self._batch, robot)
            self._tap_seconds = robot.contact.tap_seconds if allows_taps else 0.0

    def measure(self) -> dict[str, Array]:
        """The gripper's closure (arms, 1), from 0 to 1, if there is a gripper."""
        if not self._interface.has_gripper:
            return {}
        return {GRIPPER: self._gripper.closure_at(self._fingers.mean(1, keepdims=True))}

    def start(self, fields: dict[str, Array], rng: np.random.Generator | None) -> None:
        """With `rng`, each arm gets a delay and dynamics of its own. Else they are nominal."""
        batch = self._batch
        model = batch.model
        self._fingers[:] = self._gripper.travel_at(fields.get(GRIPPER, 0))
        self._target = self._angles.copy()
        self._previous_target = self._target
        self._seconds_over_limit[:] = 0
        self._is_stopped[:] = False
        self._lead_seconds = self._nominal_lead
        self.follow(self._target, np.zeros_like(self._target))
        self.grip(np.zeros(batch.nsim))

        def draw_factors(spread: float, count: int) -> Array:
            shape = (batch.nsim, count, 1)
            return spread ** rng.uniform(-1, 1, shape) if rng else np.ones(shape)

        gain_factors = draw_factors(GAIN_SPREAD, model.nu)
        friction_factors = draw_factors(FRICTION_SPREAD, model.npair)
        batch.expand("actuator_gainprm")[:] = model.actuator_gainprm * gain_factors
        batch.expand("actuator_biasprm")[:] = model.actuator_biasprm * gain_factors
        batch.expand("pair_friction")[:] = model.pair_friction * friction_factors
        self._delay[:] = rng.uniform(0, MAX_DELAY, self._delay.shape) if rng else 0

    def set_lag(self, seconds: Array) -> None:
        """After `start`. The servos (arms, 1) then lead by less, or are damped more."""
        response = np.maximum(self._nominal_lead, seconds)
        bias = self._batch.expand("actuator_biasprm")[:, : self._interface.joints]
        bias[..., 2] = bias[..., 1] * response
        self._lead_seconds = response - seconds

    def follow(self, angles: Array, speeds: Array) -> None:
        """Set the desired angles (rad) and speeds (rad/s), each (arms, joints)."""
        self._controls[:, : self._interface.joints] = angles + self._lead_seconds * speeds

    def grip(self, values: Array) -> None:
        """Close each gripper whose value in `values` (arms,) says so, and open the others."""
        force = np.where(values > CLOSES_ABOVE, self._gripper.force, -self._gripper.force)
        self._controls[:, self._interface.joints :] = force[:, None]

    def run(self, actions: Array) -> None:
        """Apply `actions` (arms, action_dim) for one control period."""
        target, gripper = self._interface.command(actions, self._angles)
        target = self._limiter.limit(target, self._angles, self._target)
        target[self._is_stopped] = self._target[self._is_stopped]
        if gripper is not None:
            self.grip(np.where(self._is_stopped, self._controls[:, -1] > 0, gripper))
        external_torques = np.zeros_like(target)
        previous_travel = self._target - self._previous_target
        next_travel = target - self._target
        for substep in range(self._substeps):
            # Until its delay has passed, an arm is still on the previous ramp.
            progress = (substep + 0.5) / self._substeps - self._delay
            travel = np.where(progress < 0, previous_travel, next_travel)
            self.follow(self._target + progress * travel, travel / self._period)
            self._batch.step()
            if self._forces:
                external_torques += self._forces.joint_torques / self._substeps
        self._previous_target = self._target
        self._target = target
        contact = self._interface.robot.contact
        if self._forces and contact:
            is_over = contact.load(self._forces.readings(external_torques)) > 1
            self._seconds_over_limit += is_over * self._period
            self._is_stopped |= is_over & (self._seconds_over_limit >= self._tap_seconds - 1e-9)
