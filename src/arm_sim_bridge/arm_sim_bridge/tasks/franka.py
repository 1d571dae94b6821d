"""What the Franka's tasks share: one object that starts anywhere in a square, and a fixed goal."""

import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.camera_mounts import FRONT_AND_WRIST
from arm_sim_bridge.tasks.task import Fields, Task, distance, distance_to_disc

SQUARE_SIDE = 0.2  # m
GOAL_RADIUS = 0.05  # m


class FrankaTask(Task):
    square_centre: tuple[float, float, float]
    movable = True
    camera_mounts = FRONT_AND_WRIST
    varied = {"object_scale": (0.75, 1.25), "goal_offset": (0.0, 0.12)}  # noqa: RUF012

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        offsets = rng.uniform(-SQUARE_SIDE / 2, SQUARE_SIDE / 2, (arms, 3)) * (1, 1, 0)
        return {"object": self.square_centre + offsets}

    def goal_distance(self, fields: Fields) -> Array:
        return distance_to_disc(fields, GOAL_RADIUS)

    def shaped_reward(self, fields: Fields, actions: Array, memory: Fields) -> Array:
        to_goal = distance(fields["object"], fields["goal"])
        return -to_goal - 0.5 * distance(fields["object"], fields["hand"])
