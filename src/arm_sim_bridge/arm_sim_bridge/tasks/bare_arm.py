"""Any profile's arm with a marker for each pose: a picture of hardware in an unknown scene."""

import mujoco

from arm_core.spaces.arm_interface import ArmInterface
from arm_sim_bridge.tasks import paper_scene
from arm_sim_bridge.tasks.task import Task


class BareArm(Task):
    name = "arm"
    view_width = 1.7

    def __init__(self, interface: ArmInterface) -> None:
        self.interface = interface
        self.robot = interface.robot
        self.layout = interface.layout
        self.poses = tuple(interface.measured_poses)
        self.gripper = interface.has_gripper

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        for name in self.poses:
            colour = paper_scene.GOAL_COLOUR if name == "goal" else paper_scene.OBJECT_COLOUR
            spec.worldbody.add_body(name=name, mocap=True).add_geom(size=(0.02, 0, 0), rgba=colour)
        return spec


def pictured(task: Task | None, interface: ArmInterface) -> Task:
    """The task, if its scene shows this arm."""
    if task and task.has_scene and task.layout == interface.layout:
        return task
    return BareArm(interface)
