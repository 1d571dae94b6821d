"""Thrower: throw a ball from a scoop into an open box."""

from itertools import pairwise, product

import mujoco
import numpy as np
from mujoco.batch import Batch

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import paper_scene as parts
from arm_sim_bridge.tasks.task import Fields, Task, distance

LINK_DENSITY = 1e-4
RIB_ANGLES = (0.392, 0.785, 1.178, 1.57, 1.96, 2.355, 2.74)
RIB_PROFILE = ((0.025, 0), (0.075, 0.075), (0.075, 0.15), (0, 0.225))  # (radius, height)
BALL_HOME = (0.5, -0.8, 0.275)
BALL_RADIUS = 0.03
BOX_HOME = (0.575, 0.5, -0.328)
BOX_HALF_WIDTH = 0.075
FLOOR_TOP = 0.006  # above the box's origin
LANDED_BELOW = -0.25


class Thrower(Task):
    """Throw the ball so that it lies in the box."""

    name = "thrower"
    robot_name = "thrower_arm"
    view_centre = (0.45, 0.05, -0.1)
    view_width = 2.2

    def scene(self) -> mujoco.MjSpec:
        spec = parts.arm_on_table(self.robot, -9.81, base_density=1, link_density=LINK_DENSITY)
        scoop = _add_scoop(spec.body("hand"))
        box = _add_box(spec)
        body = spec.worldbody.add_body(name="object", pos=BALL_HOME)
        body.add_joint(name="object", type=mujoco.mjtJoint.mjJNT_FREE)
        ball = body.add_geom(
            name="object", size=(BALL_RADIUS, 0, 0), density=25, rgba=parts.OBJECT_COLOUR
        )
        # The box cannot move vertically, so the table has no effect on it.
        parts.collide(spec, [*scoop, ball], [*box, spec.geom("table")])
        parts.collide(spec, scoop, [ball])
        return spec

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        offsets = rng.uniform((-0.3, -0.3, 0), (0.3, 0.3, 0), (arms, 3))
        return {"object": np.tile(BALL_HOME, (arms, 1)), "goal": BOX_HOME + offsets}

    def place(self, batch: Batch, fields: Fields) -> None:
        parts.slide_to(batch, "goal", fields["goal"])
        batch.joint("object").qpos[:, :3] = fields["object"]

    def goal_distance(self, fields: Fields) -> Array:
        """The goal region is where the ball is within the walls and touches the floor."""
        touching = FLOOR_TOP + BALL_RADIUS + parts.CONTACT_MARGIN
        beyond = np.abs(fields["object"] - fields["goal"])
        beyond -= (BOX_HALF_WIDTH, BOX_HALF_WIDTH, touching)
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1)

    def trajectory_score(self, observations: Array) -> Array:
        return -self.goal_distance(self.layout.split(observations)).min(axis=0)

    def shaped_reward(self, fields: Fields, actions: Array, memory: Fields) -> Array:
        """Gym's: how far from the box the ball is, or was when it first landed."""
        ball = fields["object"]
        landed_at = memory.get("landed_at", np.full_like(ball, np.nan))
        landing = np.isnan(landed_at) & (ball[:, 2:] < LANDED_BELOW)
        landed_at = np.where(landing, ball, landed_at)
        memory["landed_at"] = landed_at
        judged = np.where(np.isnan(landed_at), ball, landed_at)
        return -distance(judged[:, :2], fields["goal"][:, :2]) - 0.002 * np.square(actions).sum(-1)


def _add_scoop(hand: mujoco.MjsBody) -> list[mujoco.MjsGeom]:
    capsules: list[tuple[float, parts.Point, parts.Point]] = [(0.01, (0, -0.05, 0), (0, 0.05, 0))]
    for angle in RIB_ANGLES:
        rib = [(-radius * np.sin(angle), radius * np.cos(angle), z) for radius, z in RIB_PROFILE]
        capsules += [(0.005, start, end) for start, end in pairwise(rib)]
    return [parts.add_capsule(hand, *shape, LINK_DENSITY, parts.TOOL_COLOUR) for shape in capsules]


def _add_box(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    body = parts.add_sliding_body(spec, "goal", BOX_HOME, damping=1, armature=0.75)
    half = BOX_HALF_WIDTH
    red = parts.GOAL_COLOUR
    geoms = [parts.add_box(body, (half, half, 0.001), pos=(0, 0, 0.005), density=1000, rgba=red)]
    for side in (-half, half):
        for size, position in (
            ((half, 0.001, 0.03), (0, side, 0.034)),
            ((0.001, half, 0.03), (side, 0, 0.034)),
        ):
            geoms.append(parts.add_box(body, size, pos=position, rgba=red))
    for x, y in product((-0.073, 0.073), repeat=2):
        geoms.append(parts.add_capsule(body, 0.005, (x, y, 0.0075), (x, y, 0.06), colour=red))
    return geoms
