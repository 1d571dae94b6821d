import mujoco
import numpy as np

from arm_sim_bridge.tasks.paper_scene import add_goal_disc
from arm_sim_bridge.tasks.servo_scene import add_free_body, fingers, touch
from arm_sim_bridge.tasks.task import Task, distance_to_disc


class PickAndPlace(Task):
    """Put the cube on the red disc, and let go of it."""

    robot_name = "xarm7"
    gripper = True
    movable = True

    def scene(self):
        spec = self.arm_on_table()
        box = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": (0.02, 0.02, 0.02)}
        cube = add_free_body(spec, "object", mass=0.05, **box)
        add_goal_disc(spec.worldbody.add_body(name="goal", pos=(0.4, 0.15, 0)), 0.05)
        touch(spec, [cube, *fingers(spec)], [spec.geom("table")], friction=0.5)
        touch(spec, fingers(spec), [cube], friction=1.0)
        return spec

    def draw_start(self, rng, arms):
        return {"object": rng.uniform((0.32, -0.18, 0.02), (0.48, -0.02, 0.02), (arms, 3))}

    def success(self, fields):
        is_down = (distance_to_disc(fields, 0.05) == 0) & (fields["object"][..., 2] < 0.025)
        return is_down & (self.finger_gap(fields) > 0.06)

    def script(self, fields):
        is_held = self.finger_gap(fields) < 0.044
        is_there = distance_to_disc(fields, 0.03) == 0
        target = fields["goal" if is_held else "object"] * (1, 1, 0) + (0, 0, 0.015)
        way = target - fields["hand"]
        hover = (0, 0, min(np.linalg.norm(way[:2]), 0.08))
        has_arrived = np.linalg.norm(way) < 0.025
        return target + hover, not has_arrived if is_held else has_arrived and not is_there
