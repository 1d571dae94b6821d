"""What a real driver does to one simulated arm, and the simulator for training leaves out."""

import numpy as np

from arm_core.robot.speed_limits import BrakingLimits
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.contact_forces import ContactForces
from arm_sim_bridge.sim.simulator import Simulator

SENSOR_OFFSET = 0.08  # of each limit, the spread of what a contact topic reads in free air
SENSOR_NOISE = 0.005  # of each limit
USUAL_MAX_TORQUE = 5.0  # Nm, to scale the noise of a wrench whose torque has no limit
REFLEX_TOLERANCE = 0.05  # rad/s


class TorqueRate:
    """Keeps each motor's torque from changing faster than the profile's `max_torque_rate`."""

    def __init__(self, simulator: Simulator) -> None:
        robot = simulator.task.robot
        assert robot.max_torque_rate
        self._torques = simulator.drive.torques[0]
        self._ranges = simulator.batch.expand("actuator_forcerange")[0, : len(robot.joints)]
        self._max_torques = robot.max_torques[:, None]
        self._changes = robot.max_torque_rate * simulator.timestep * np.array([-1, 1])

    def limit(self) -> None:
        """Call before each step of the physics."""
        ranges = self._torques[:, None] + self._changes
        ranges = np.maximum(ranges, -self._max_torques)
        np.minimum(ranges, self._max_torques, out=self._ranges)

    def lift(self) -> None:
        """Call instead, for a step in which the torques may change freely."""
        self._ranges[:] = self._max_torques * np.array([-1, 1])


class SpeedReflex:
    """Notices a joint that nears its end too fast to stop there."""

    def __init__(self, simulator: Simulator) -> None:
        self._robot = simulator.task.robot
        joints = len(self._robot.joints)
        self._limits = BrakingLimits(self._robot)
        self._angles = simulator.batch.bind("qpos")[0, :joints]
        self._speeds = simulator.batch.bind("qvel")[0, :joints]

    def violator(self) -> str | None:
        """The joint's name."""
        excess = np.maximum(
            self._speeds - self._limits.upward(self._angles),
            -self._speeds - self._limits.downward(self._angles),
        )
        worst = int(excess.argmax())
        return self._robot.joint_names[worst] if excess[worst] > REFLEX_TOLERANCE else None


class ContactSensor:
    """The profile's contact topic, with an offset and noise."""

    def __init__(self, simulator: Simulator, rng: np.random.Generator) -> None:
        robot = simulator.task.robot
        contact = robot.contact
        assert contact
        self._forces = ContactForces(simulator.batch, robot)
        self._rng = rng
        scales = contact.limits
        if contact.is_wrench:
            scales = np.repeat([scales[0], contact.max_torque or USUAL_MAX_TORQUE], 3)
        self._offset = SENSOR_OFFSET * scales * rng.uniform(-1, 1, len(scales))
        self._noise = SENSOR_NOISE * scales
        self._total = np.zeros_like(self._forces.joint_torques)
        self._steps = 0

    def feel(self) -> None:
        """Call after each step of the physics."""
        self._total += self._forces.joint_torques
        self._steps += 1

    def read(self) -> Array:
        """The mean since the last reading."""
        reading = self._forces.readings(self._total / self._steps)[0]
        self._total[:] = 0
        self._steps = 0
        return self._rng.normal(reading + self._offset, self._noise)
