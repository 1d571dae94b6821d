"""A Franka pushes a puck to a mark with its open fingers."""

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import servo_scene as parts
from arm_sim_bridge.tasks.camera_mounts import WRIST, CameraMount
from arm_sim_bridge.tasks.franka import GOAL_RADIUS, FrankaTask
from arm_sim_bridge.tasks.paper_scene import add_goal_disc
from arm_sim_bridge.tasks.task import Fields

# Lengths are in m.
GOAL = (0.7, 0.0, 0.0)
RADIUS = 0.055
HALF_HEIGHT = 0.02
PUSH_HEIGHT = 0.025


class FrankaPush(FrankaTask):
    """Push the puck until its centre is on the red disc."""

    name = "franka_push"
    # More lag than the default, or a policy pushes too slowly on an arm whose servos lag.
    varied = FrankaTask.varied | {"servo_lag": (0.0, 0.12)}
    square_centre = (0.45, 0.0, HALF_HEIGHT)
    camera_mounts = {  # noqa: RUF012
        "front": CameraMount((0.95, 0.0, 0.55), (0.56, 0.0, 0.02), field_of_view=40),
        "wrist": WRIST,
    }

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        cylinder = {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "size": (RADIUS, HALF_HEIGHT, 0)}
        puck = parts.add_free_body(spec, "object", mass=0.2, **cylinder)
        add_goal_disc(spec.worldbody.add_body(name="goal", pos=GOAL), GOAL_RADIUS)
        parts.touch(spec, [puck, *parts.fingers(spec)], [spec.geom("table")], friction=0.4)
        parts.touch(spec, [spec.geom("palm"), *parts.fingers(spec)], [puck], friction=0.4)
        return spec

    def script(self, fields: Fields) -> tuple[Array, float]:
        """Come down behind the puck, push it to the goal, and draw back."""
        hand = fields["hand"]
        puck = fields["object"]
        to_goal = (fields["goal"] - puck) * (1, 1, 0)
        behind = puck * (1, 1, 0) + (-RADIUS - 0.02, 0, PUSH_HEIGHT)
        if to_goal[0] < 0.01:
            return behind, 0

        # A hand that is beside the puck or past it goes back over the top.
        misalignment = max(abs(hand[1] - puck[1]), hand[0] - (puck[0] - 0.035))
        if hand[2] > PUSH_HEIGHT + 0.025 or misalignment > 0.03:
            hover = min(max(misalignment - 0.02, 0) * 2, 0.1)
            return behind + np.array([0, 0, hover]), 0

        # It aims at most 5 cm ahead, and slows down near the goal.
        share = min(0.05 / max(float(np.linalg.norm(to_goal)), 1e-6), 0.7)
        contact = puck * (1, 1, 0) + (-RADIUS + 0.004, 0, PUSH_HEIGHT)
        return contact + share * to_goal, 0
