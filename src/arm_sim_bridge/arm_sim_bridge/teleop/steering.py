"""Turn a place for the hand into actions."""

from typing import TYPE_CHECKING

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.spaces.actions.hand_delta import MOST_SHIFT, MOST_TURN
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import POSITION, VELOCITY
from arm_core.support.arrays import Array

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

APPROACH_SECONDS = 0.1  # in which a small distance is to be closed
SPEED_GAIN = 0.7  # the share of an error in speed that torques correct in one period


class Steering:
    def __init__(self, interface: ArmInterface, task: "Task | None" = None) -> None:
        """An arm that takes torques needs its `task`, for its masses."""
        robot = interface.robot
        self._interface = interface
        self._solver = InverseKinematics(robot)
        self._control_hz = interface.rate
        self._share = min(1 / (interface.rate * APPROACH_SECONDS), 1)  # of the way, in each period
        self._held: Array | None = None
        if task and not robot.takes_positions:
            import mujoco  # A node that serves a policy on a real arm starts without it.

            self._dynamics = mujoco.MjData(task.scene().compile())

    def forget(self) -> None:
        """Call when the arm has been moved by something else."""
        self._held = None

    def action(self, observation: Array, place: Array | None, gripper: float) -> Array:
        """The action (action_dim,) that moves the hand toward `place`.

        That is a pose (7,), or a position (3,) with the orientation of the start pose.
        With no `place`, it holds the pose in which the arm was let go, so that it cannot sag.
        """
        interface = self._interface
        fields = interface.layout.split(observation)
        if place is None:
            if self._held is None:
                self._held = fields[POSITION]
            change = self._share * (self._held - fields[POSITION])
        else:
            self._held = None
            change = self._toward(fields[POSITION], place)
        if not interface.robot.takes_positions:
            change = self._torques(fields[POSITION], fields[VELOCITY], change)
        # All joints are scaled alike, since clipping some would change the hand's direction.
        change /= max(np.abs(change / interface.highest[: interface.joints]).max(), 1)
        if interface.has_gripper:
            change = np.concatenate([change, [gripper]])
        return change.astype(np.float32)

    def _toward(self, angles: Array, place: Array) -> Array:
        """The change of the angles in this period."""
        hand = self._solver.kinematics.hand_pose(angles)
        shift = _at_most(self._share * (place[:3] - hand[:3]), MOST_SHIFT)
        if len(place) == 3:
            return self._solver.step(angles, shift)
        turn = self._share * rotations.turn_between(hand[3:], place[3:])
        return self._solver.step(angles, shift, _at_most(turn, MOST_TURN))

    def _torques(self, angles: Array, speeds: Array, change: Array) -> Array:
        """By inverse dynamics, toward half the speed that would make the change in one period."""
        import mujoco

        data = self._dynamics
        joints = len(angles)
        wanted_speeds = 0.5 * self._control_hz * change
        data.qpos[:joints] = angles
        data.qvel[:joints] = speeds
        data.qacc[:joints] = SPEED_GAIN * self._control_hz * (wanted_speeds - speeds)
        data.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        mujoco.mj_inverse(data.model, data)
        return data.qfrc_inverse[:joints].copy()


def _at_most(vector: Array, length: float) -> Array:
    return vector * length / max(float(np.linalg.norm(vector)), length)
