"""A task of one's own: the Franka shuts a drawer. Use it as `--task examples/drawer_task.py`."""

import mujoco
import numpy as np

from arm_sim_bridge.tasks.paper_scene import OBJECT_COLOUR, add_box
from arm_sim_bridge.tasks.servo_scene import fingers, touch
from arm_sim_bridge.tasks.task import Task

TRAVEL = 0.12  # m


class Drawer(Task):
    robot_name = "fr3"
    poses = ("hand", "cabinet", "drawer")

    def scene(self):
        spec = self.arm_on_table()
        cabinet = spec.worldbody.add_body(name="cabinet", mocap=True)
        add_box(cabinet, (0.08, 0.11, 0.05), rgba=(0.6, 0.45, 0.3, 1))
        drawer = cabinet.add_body(name="drawer")
        slide = {"type": mujoco.mjtJoint.mjJNT_SLIDE, "axis": (1, 0, 0), "range": (-TRAVEL, 0)}
        drawer.add_joint(name="slide", damping=15, **slide)
        front = add_box(drawer, (0.09, 0.09, 0.04), name="front", rgba=OBJECT_COLOUR)
        touch(spec, [spec.geom("palm"), *fingers(spec)], [front], friction=0.5)
        return spec

    def draw_start(self, rng, arms):
        cabinet = rng.uniform((0.62, -0.15, 0.05), (0.7, 0.15, 0.05), (arms, 3))
        opening = rng.uniform((0.08, 0, 0), (TRAVEL, 0, 0), (arms, 3))
        return {"cabinet": cabinet, "drawer": cabinet - opening}

    def place(self, batch, fields):
        super().place(batch, fields)
        batch.joint("slide").qpos = (fields["drawer"] - fields["cabinet"])[:, :1]

    def success(self, fields):
        return fields["cabinet"][..., 0] - fields["drawer"][..., 0] < 0.01

    def script(self, fields):
        """Optional. It lets `trgail expert` record demos."""
        hand = fields["hand"]
        drawer = fields["drawer"]
        if hand[2] > 0.09 or self.success(fields):
            return drawer + np.array([-0.13, 0, 0.01]), 0
        return drawer + np.array([-0.05, 0, 0.01]), 0
