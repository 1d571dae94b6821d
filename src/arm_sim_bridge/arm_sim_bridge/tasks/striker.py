"""Striker: hit a ball into a fenced disc, which is mostly out of the arm's reach."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import paper_scene as parts
from arm_sim_bridge.tasks.task import Fields, Task, distance, distance_to_disc

BALL_HOME = np.array([0.5, -0.175, -0.27])
BALL_MARGIN = 0.003  # Gym's whole margin for the ball, and half of it for the other geom
GOAL_RADIUS = 0.08
GOAL_MASS = 40.2
STRIKE_DISTANCE = 0.1


class Striker(Task):
    """Strike the ball so that its centre ends on the red disc."""

    name = "striker"
    robot_name = "striker_arm"
    view_centre = (0.45, 0.05, -0.1)
    view_width = 2.2
    start_speed = 0.1

    def scene(self) -> mujoco.MjSpec:
        spec = parts.arm_on_table(self.robot)
        hand = spec.body("hand")
        tool = [
            parts.add_capsule(hand, 0.02, (0, -0.1, 0), (0, 0.1, 0), colour=parts.TOOL_COLOUR),
            parts.add_box(hand, (0.003, 0.12, 0.05), pos=(0.017, 0, 0), rgba=parts.TOOL_COLOUR),
        ]
        body = parts.add_sliding_body(spec, "object", BALL_HOME, damping=0.5, armature=0.1)
        ball = body.add_geom(name="object", size=(0.05, 0, 0), rgba=parts.OBJECT_COLOUR)

        goal = spec.worldbody.add_body(name="goal")
        goal.add_joint(name="goal", type=mujoco.mjtJoint.mjJNT_FREE, armature=0.04)
        parts.add_goal_disc(goal, GOAL_RADIUS, mass=GOAL_MASS)
        fence = [
            parts.add_box(
                goal,
                (0.032, 0.001, 0.04),
                pos=(-0.075 * np.sin(swing), 0.075 * np.cos(swing), 0.04),
                euler=(0, 0, swing),
                rgba=parts.GOAL_COLOUR,
            )
            for swing in (-0.785, 0, 0.785)
        ]
        parts.collide(spec, tool, fence)
        parts.collide(spec, tool + fence, [spec.geom("table")])
        parts.collide(spec, tool + fence, [ball], BALL_MARGIN)
        return spec

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        goals = rng.uniform((0.15, 0.1, -0.323), (0.7, 1.0, -0.323), (arms, 3))
        return {"object": np.tile(BALL_HOME, (arms, 1)), "goal": goals}

    def place(self, batch: Batch, fields: Fields) -> None:
        parts.slide_to(batch, "object", fields["object"])
        dx, dy, _ = (BALL_HOME - fields["goal"]).T
        # Gym turns the fence only roughly toward the ball, and the recordings depend on it.
        turn = np.zeros((len(dx), 4))
        turn[:, 0] = 1
        turn[:, 3] = -np.arctan(dx / dy) / 3.14
        turn /= np.linalg.norm(turn, axis=1, keepdims=True)
        batch.joint("goal").qpos = np.hstack([fields["goal"], turn])

    def goal_distance(self, fields: Fields) -> Array:
        return distance_to_disc(fields, GOAL_RADIUS)

    def shaped_reward(self, fields: Fields, actions: Array, memory: Fields) -> Array:
        """Gym's: how near the ball has come to the goal, and how far it is from the strike."""
        ball = fields["object"]
        hand = fields["hand"]
        closest = np.minimum(memory.get("closest", np.inf), distance(ball, fields["goal"]))
        striking = distance(ball, hand)[:, None] < STRIKE_DISTANCE
        struck_at = np.where(striking, hand, memory.get("struck_at", np.nan))
        memory.update(closest=closest, struck_at=struck_at)
        reach = distance(ball, np.where(np.isnan(struck_at), hand, struck_at))
        return -3 * closest - 0.5 * reach - 0.1 * np.square(actions).sum(-1)
