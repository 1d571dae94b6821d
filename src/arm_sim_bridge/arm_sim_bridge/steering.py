"""Turn a place for the hand into actions, with mink's inverse kinematics."""

import mink
import numpy as np

from arm_core.arrays import Array
from arm_core.contract import POSITION, VELOCITY, Contract
from arm_sim_bridge.tasks.paper_scene import add_chain, empty_scene

MOST_REACH = 0.04  # m that a target may be ahead of the hand, which bounds its speed
APPROACH_SECONDS = 0.1  # in which a small distance is to be closed
# For arms that take torques, in units of each joint's limit: per rad and per rad/s.
TORQUE_GAINS = (12.0, 0.5)


class Steering:
    """The hand keeps the orientation that it has in the start pose."""

    def __init__(self, contract: Contract) -> None:
        self._contract, robot = contract, contract.robot
        spec = empty_scene(gravity=0)
        links = add_chain(spec, robot)
        for link in links:
            link.add_geom(size=(0.05, 0, 0))  # MuJoCo wants a mass
        tool = {"pos": robot.tool.xyz, "euler": robot.tool.rpy} if robot.tool else {}
        links[-1].add_site(name="hand", **tool)
        model = spec.compile()
        self._arm = mink.Configuration(model, robot.start)
        self._upright = self._arm.get_transform_frame_to_world("hand", "site").rotation()
        self._hand = mink.FrameTask("hand", "site", position_cost=1, orientation_cost=0.3)
        self._posture = mink.PostureTask(model, cost=0.01)
        self._posture.set_target(robot.start)
        self._limits = [mink.ConfigurationLimit(model)]
        self._angles = np.array([joint.limits for joint in robot.joints]).T
        assert contract.layout.rate
        self._share = min(1 / (contract.layout.rate * APPROACH_SECONDS), 1)

    def action(self, observation: Array, place: Array, gripper: float) -> Array:
        contract = self._contract
        fields = contract.layout.split(observation)
        self._arm.update(fields[POSITION].clip(*self._angles))
        hand = self._arm.get_transform_frame_to_world("hand", "site").translation()
        way = self._share * (place - hand)
        way *= MOST_REACH / max(float(np.linalg.norm(way)), MOST_REACH)
        self._hand.set_target(mink.SE3.from_rotation_and_translation(self._upright, hand + way))
        tasks = [self._hand, self._posture]
        change = mink.solve_ik(self._arm, tasks, 1, "daqp", damping=1e-3, limits=self._limits)
        if not contract.robot.takes_positions:
            p, d = TORQUE_GAINS
            change = contract.robot.max_torques * (p * change - d * fields[VELOCITY])
        change /= max(np.abs(change / contract.highest[: contract.joints]).max(), 1)
        return np.r_[change, [gripper] * contract.has_gripper].astype(np.float32)
