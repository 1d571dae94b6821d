"""Any profile's arm with a marker for each pose: an arm with no task, or in an unknown scene."""

import mujoco
import numpy as np

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import POSITION
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import paper_scene
from arm_sim_bridge.tasks.task import Fields, Task


class BareArm(Task):
    name = "arm"
    view_width = 1.7

    def __init__(self, interface: ArmInterface) -> None:
        self.interface = interface
        self.robot = interface.robot
        self.layout = interface.layout
        self.poses = tuple(interface.measured_poses)
        self.rate = interface.rate
        self.gripper = interface.has_gripper

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        assert self.robot.workspace
        box = self.robot.workspace
        middle = (*np.add(box.lowest, box.highest)[:2] / 2, box.lowest[2])
        for name in self.poses:
            colour = paper_scene.GOAL_COLOUR if name == "goal" else paper_scene.OBJECT_COLOUR
            marker = spec.worldbody.add_body(name=name, pos=middle, mocap=True)
            marker.add_geom(size=(0.02, 0, 0), rgba=colour)
        return spec

    def success(self, fields: Fields) -> Array:
        return np.zeros(fields[POSITION].shape[:-1], bool)


def pictured(task: Task | None, interface: ArmInterface) -> Task:
    """The task, if its scene shows this arm."""
    if task and task.has_scene and task.layout == interface.layout.with_cameras(()):
        return task
    return BareArm(interface)
