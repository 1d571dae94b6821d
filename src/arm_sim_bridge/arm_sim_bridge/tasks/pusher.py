"""Pusher: push a cylinder into a disc with a U-shaped tool."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import paper_scene as parts
from arm_sim_bridge.tasks.task import Fields, Task, distance, distance_to_disc

GOAL = (0.45, -0.05, -0.323)
GOAL_RADIUS = 0.08
OBJECT_HOME = (0.45, -0.05, -0.275)
LEAST_START_DISTANCE = 0.17


class Pusher(Task):
    """Push the cylinder until its centre is on the red disc."""

    name = "pusher"
    robot_name = "pusher_arm"
    view_centre = (0.35, -0.38, 0.0)
    view_width = 1.5

    def scene(self) -> mujoco.MjSpec:
        spec = parts.arm_on_table(self.robot)
        hand = spec.body("hand")
        crossbar = ((0, -0.1, 0), (0, 0.1, 0))
        prongs = [((0, y, 0), (0.1, y, 0)) for y in (-0.1, 0.1)]
        tool = [
            parts.add_capsule(hand, 0.02, start, end, colour=parts.TOOL_COLOUR)
            for start, end in (crossbar, *prongs)
        ]
        for y in (-0.1, 0.1):
            hand.add_geom(size=(0.01, 0, 0), pos=(0.1, y, 0), rgba=parts.TOOL_COLOUR)

        body = parts.add_sliding_body(spec, "object", OBJECT_HOME, damping=0.5, armature=0.04)
        cylinder = body.add_geom(
            name="object",
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=(0.05, 0.05, 0),
            density=10,
            rgba=parts.OBJECT_COLOUR,
        )
        parts.add_goal_disc(spec.worldbody.add_body(name="goal", pos=GOAL), GOAL_RADIUS)
        # The object cannot move vertically, so the table has no effect on it.
        parts.collide(spec, tool, [cylinder, spec.geom("table")])
        return spec

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        offsets = np.zeros((arms, 3))
        too_near = np.ones(arms, bool)
        while too_near.any():
            offsets[too_near] = rng.uniform((-0.2, -0.3, 0), (0.2, 0, 0), (too_near.sum(), 3))
            too_near = np.linalg.norm(offsets, axis=1) <= LEAST_START_DISTANCE
        return {"object": OBJECT_HOME + offsets}

    def place(self, batch: Batch, fields: Fields) -> None:
        parts.slide_to(batch, "object", fields["object"])

    def goal_distance(self, fields: Fields) -> Array:
        return distance_to_disc(fields, GOAL_RADIUS)

    def shaped_reward(self, fields: Fields, actions: Array, memory: Fields) -> Array:
        return (
            -distance(fields["object"], fields["goal"])
            - 0.5 * distance(fields["object"], fields["hand"])
            - 0.1 * np.square(actions).sum(-1)
        )
