"""A Franka picks up a can and releases it in a bin."""

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import servo_scene as parts
from arm_sim_bridge.tasks.franka import GOAL_RADIUS, FrankaTask
from arm_sim_bridge.tasks.paper_scene import GOAL_COLOUR, add_box, add_goal_disc
from arm_sim_bridge.tasks.task import Fields, distance

# Lengths are in m.
GOAL = (0.45, 0.2, 0.0)
RADIUS = 0.025
HALF_HEIGHT = 0.04
BIN_HALF_WIDTH = 0.085
WALL_HALF_HEIGHT = 0.015
WALL_HALF_THICKNESS = 0.004
CLEAR_OF_CAN = 0.1  # from the hand
GRASP_HEIGHT = 0.055
CARRY_HEIGHT = 0.13
GRIPPING_GAP = 0.0536  # between the fingers
EMPTY_GAP = 0.03

OPEN_BELOW = 0.15  # the gripper's closure, from 0 to 1


class FrankaCan(FrankaTask):
    """Stand the can with its centre on the red disc in the bin, and let go of it."""

    name = "franka_can"
    gripper = True
    horizon = 120
    square_centre = (0.45, -0.08, HALF_HEIGHT)

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        cylinder = {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "size": (RADIUS, HALF_HEIGHT, 0)}
        can = parts.add_free_body(spec, "object", mass=0.15, **cylinder)
        fixed = [spec.geom("table"), *_add_bin(spec)]
        parts.touch(spec, [can, *parts.fingers(spec)], fixed, friction=0.5)
        parts.touch(spec, [spec.geom("palm"), *parts.fingers(spec)], [can], friction=1.0)
        return spec

    def success(self, fields: Fields) -> Array:
        on_floor = fields["object"][..., 2] < HALF_HEIGHT + 0.003
        far = distance(fields["hand"], fields["object"]) > CLEAR_OF_CAN
        released = far | (fields["gripper"][..., 0] < OPEN_BELOW)
        return (self.goal_distance(fields) == 0) & on_floor & released

    def script(self, fields: Fields) -> tuple[Array, float]:
        """Come down over the can, close, carry it over the wall, open, and withdraw."""
        hand = fields["hand"]
        can = fields["object"]
        goal = fields["goal"]
        closure = fields["gripper"][0]
        to_goal = distance(can[:2], goal[:2])

        is_delivered = to_goal < 0.04 and can[2] < HALF_HEIGHT + 0.012
        if is_delivered:
            height = hand[2] if closure > OPEN_BELOW else CARRY_HEIGHT
            return np.r_[can[:2], height], 0

        gap = self.finger_gap(fields)
        if gap < EMPTY_GAP:  # The grasp has missed, and the fingers need room to open.
            return np.r_[hand[:2], CARRY_HEIGHT], 0

        is_holding = gap < GRIPPING_GAP and distance(hand, can) < 0.045
        if is_holding:
            # It moves sideways only as far as it has lifted the can, until it is over the bin.
            least_share = 1 if to_goal < 0.06 else 0
            share = np.clip((can[2] - HALF_HEIGHT - 0.01) / 0.03, least_share, 1)
            height = min(GRASP_HEIGHT - 0.01 + 1.5 * to_goal, CARRY_HEIGHT)
            return np.r_[hand[:2] + share * (goal - can)[:2], height], 1

        aside = float(distance(hand[:2], can[:2]))
        hover = min(3 * max(aside - 0.01, 0), 0.1)
        is_toppled = can[2] < HALF_HEIGHT - 0.008
        height = can[2] if is_toppled else GRASP_HEIGHT
        has_arrived = aside < 0.015 and hand[2] < height + 0.02
        return np.r_[can[:2], height + hover], float(has_arrived)


def _add_bin(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    """The body `goal`. Returns its four walls."""
    goal = spec.worldbody.add_body(name="goal", pos=GOAL)
    add_goal_disc(goal, GOAL_RADIUS, density=0)
    walls = []
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        half_size = (
            WALL_HALF_THICKNESS if x else BIN_HALF_WIDTH,
            WALL_HALF_THICKNESS if y else BIN_HALF_WIDTH,
            WALL_HALF_HEIGHT,
        )
        position = (x * BIN_HALF_WIDTH, y * BIN_HALF_WIDTH, WALL_HALF_HEIGHT)
        walls.append(add_box(goal, half_size, name=f"wall_{x}_{y}", pos=position, rgba=GOAL_COLOUR))
    return walls
