"""Turn a place for the hand into actions, with mink's inverse kinematics."""

import mink
import mujoco
import numpy as np

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.paper_scene import add_chain, empty_scene
from arm_sim_bridge.tasks.task import Task

MOST_REACH = 0.04  # m that a target may be ahead of the hand, which bounds its speed
APPROACH_SECONDS = 0.1  # in which a small distance is to be closed
SPEED_GAIN = 0.7  # the share of an error in speed that torques correct in one period


class Steering:
    """The hand keeps the orientation that it has in the start pose."""

    def __init__(self, interface: ArmInterface, task: Task | None = None) -> None:
        """An arm that takes torques needs its `task`, for its masses."""
        robot = interface.robot
        self._interface = interface
        spec = empty_scene(gravity=0)
        links = add_chain(spec, robot)
        for link in links:
            link.add_geom(size=(0.05, 0, 0))  # MuJoCo wants a mass.
        tool = {"pos": robot.tool.xyz, "euler": robot.tool.rpy} if robot.tool else {}
        links[-1].add_site(name="hand", **tool)
        model = spec.compile()

        self._arm = mink.Configuration(model, robot.start)
        self._upright = self._arm.get_transform_frame_to_world("hand", "site").rotation()
        self._hand = mink.FrameTask("hand", "site", position_cost=1, orientation_cost=0.3)
        self._posture = mink.PostureTask(model, cost=0.01)
        self._posture.set_target(robot.start)
        self._limits = [mink.ConfigurationLimit(model)]
        self._lowest, self._highest = np.array([joint.limits for joint in robot.joints]).T

        self._control_hz = interface.rate
        self._share = min(1 / (interface.rate * APPROACH_SECONDS), 1)  # of the way, in each period
        self._held: Array | None = None
        if task and not robot.takes_positions:
            self._hand.set_orientation_cost(0.02)  # Its wrist has too little range to stay level.
            self._dynamics = mujoco.MjData(task.scene().compile())

    def forget(self) -> None:
        """Call when the arm has been moved by something else."""
        self._held = None

    def action(self, observation: Array, place: Array | None, gripper: float) -> Array:
        """The action (action_dim,) that moves the hand toward `place` (3,), in m.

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
        self._arm.update(angles.clip(self._lowest, self._highest))
        hand = self._arm.get_transform_frame_to_world("hand", "site").translation()
        way = self._share * (place - hand)
        way *= MOST_REACH / max(float(np.linalg.norm(way)), MOST_REACH)
        self._hand.set_target(mink.SE3.from_rotation_and_translation(self._upright, hand + way))
        tasks = [self._hand, self._posture]
        return mink.solve_ik(self._arm, tasks, 1, "daqp", damping=1e-3, limits=self._limits)

    def _torques(self, angles: Array, speeds: Array, change: Array) -> Array:
        """By inverse dynamics, toward half the speed that would make the change in one period."""
        data = self._dynamics
        joints = len(angles)
        wanted_speeds = 0.5 * self._control_hz * change
        data.qpos[:joints] = angles
        data.qvel[:joints] = speeds
        data.qacc[:joints] = SPEED_GAIN * self._control_hz * (wanted_speeds - speeds)
        data.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        mujoco.mj_inverse(data.model, data)
        return data.qfrc_inverse[:joints].copy()
