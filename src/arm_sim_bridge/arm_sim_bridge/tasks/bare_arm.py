"""Any profile's arm with a marker for each pose: a picture of hardware in an unknown scene."""

import mujoco
import numpy as np

from arm_core.arrays import Array
from arm_core.contract import Contract
from arm_sim_bridge.tasks import paper_scene, servo_scene
from arm_sim_bridge.tasks.task import Fields, Task


class BareArm(Task):
    name = "arm"
    view_centre = (0.38, 0.0, 0.3)
    view_width = 1.7

    def __init__(self, contract: Contract) -> None:
        self.contract, self.robot, self.layout = contract, contract.robot, contract.layout
        self.poses, self.gripper = tuple(contract.measured_poses), contract.has_gripper

    def scene(self) -> mujoco.MjSpec:
        spec = servo_scene.arm_on_table(self.robot, self.gripper)
        for name in self.poses:
            colour = paper_scene.GOAL_COLOUR if name == "goal" else paper_scene.OBJECT_COLOUR
            spec.worldbody.add_body(name=name, mocap=True).add_geom(size=(0.02, 0, 0), rgba=colour)
        return spec

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        return {}

    def goal_distance(self, fields: Fields) -> Array:
        return np.full(fields["joint_position"].shape[:-1], np.inf)
