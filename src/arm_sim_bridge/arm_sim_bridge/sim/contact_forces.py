"""What a profile's contact topic would report of simulated arms."""

import numpy as np
from mujoco.batch import Batch

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

DAMPING = 1e-5  # for a singular arm, which cannot feel every force


class ContactForces:
    """Of the last step of the physics. Make it before that step, for a profile with `contact`.

    As a driver does, it estimates the wrench at the hand from the joints' external torques.
    """

    def __init__(self, batch: Batch, robot: RobotProfile) -> None:
        assert robot.contact
        joints = len(robot.joints)
        self._contact = robot.contact
        self._kinematics = Kinematics(robot)
        self._angles = batch.bind("qpos")[:, :joints]
        self.joint_torques = batch.bind("qfrc_constraint")[:, :joints]  # Nm, a live view

    def readings(self, joint_torques: Array | None = None) -> Array:
        """Wrenches (arms, 6) along the base's axes, or external torques (arms, joints).

        `joint_torques` replace those of the last step, as their mean over several steps may.
        """
        torques = self.joint_torques if joint_torques is None else joint_torques
        if not self._contact.is_wrench:
            return torques.copy()
        wrenches = np.zeros((len(torques), 6))
        touching = torques.any(axis=1)
        if touching.any():
            _, jacobian = self._kinematics.hand_frame_and_jacobian(self._angles[touching])
            square = jacobian @ jacobian.swapaxes(-1, -2) + DAMPING * np.eye(6)
            projected = jacobian @ torques[touching, :, None]
            wrenches[touching] = np.linalg.solve(square, projected)[..., 0]
        return wrenches

    def loads(self) -> Array:
        """Each arm's largest share of a limit (arms,)."""
        return self._contact.load(self.readings())

    def over_limit(self) -> Array:
        """A bool for each arm: whether the guard would stop it, if this force lasted."""
        return self.loads() > 1
