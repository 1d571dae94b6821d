"""Any profile's arm with a marker for each pose: a picture of hardware in an unknown scene."""

import mujoco

from arm_core.contract import Contract
from arm_sim_bridge.tasks import paper_scene
from arm_sim_bridge.tasks.task import Task


class BareArm(Task):
    name = "arm"
    view_width = 1.7

    def __init__(self, contract: Contract) -> None:
        self.contract, self.robot, self.layout = contract, contract.robot, contract.layout
        self.poses, self.gripper = tuple(contract.measured_poses), contract.has_gripper

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        for name in self.poses:
            colour = paper_scene.GOAL_COLOUR if name == "goal" else paper_scene.OBJECT_COLOUR
            spec.worldbody.add_body(name=name, mocap=True).add_geom(size=(0.02, 0, 0), rgba=colour)
        return spec


def pictured(task: Task | None, contract: Contract) -> Task:
    """The task, if its scene shows this arm."""
    return task if task and task.has_scene and task.layout == contract.layout else BareArm(contract)
