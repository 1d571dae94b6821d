"""A Franka picks up a can and releases it in a bin."""

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import servo_scene as parts
from arm_sim_bridge.tasks.franka import FrankaTask
from arm_sim_bridge.tasks.paper_scene import GOAL_COLOUR, add_box
from arm_sim_bridge.tasks.task import Fields, distance

GOAL = (0.45, 0.2, 0.0)
RADIUS, HALF_HEIGHT = 0.025, 0.04
BIN_HALF_WIDTH, WALL_HALF_HEIGHT = 0.085, 0.015
OPEN_BELOW, CLEAR_OF_CAN = 0.15, 0.1  # the gripper's closure, and m from the hand
GRASP_HEIGHT, CARRY_HEIGHT = 0.055, 0.13


class FrankaCan(FrankaTask):
    name = "franka_can"
    gripper = True
    horizon = 120
    square_centre = (0.45, -0.08, HALF_HEIGHT)

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        cylinder = {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "size": (RADIUS, HALF_HEIGHT, 0)}
        can = parts.add_free_body(spec, "object", mass=0.15, **cylinder)
        goal, fixed = spec.worldbody.add_body(name="goal", pos=GOAL), [spec.geom("table")]
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            size = (
                0.004 if x else BIN_HALF_WIDTH,
                0.004 if y else BIN_HALF_WIDTH,
                WALL_HALF_HEIGHT,
            )
            position = (x * BIN_HALF_WIDTH, y * BIN_HALF_WIDTH, WALL_HALF_HEIGHT)
            fixed.append(add_box(goal, size, name=f"wall_{x}_{y}", pos=position, rgba=GOAL_COLOUR))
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
        hand, can, goal = fields["hand"], fields["object"], fields["goal"]
        aside, to_go = float(distance(hand[:2], can[:2])), distance(can[:2], goal[:2])
        holding = fields["gripper"][0] > 0.33 and distance(hand, can) < 0.045
        if to_go < 0.04 and can[2] < HALF_HEIGHT + 0.012:
            return np.r_[can[:2], hand[2] if fields["gripper"][0] > OPEN_BELOW else CARRY_HEIGHT], 0
        if holding:
            lifted = np.clip((can[2] - HALF_HEIGHT - 0.01) / 0.03, to_go < 0.06, 1)
            height = min(GRASP_HEIGHT - 0.01 + 1.5 * to_go, CARRY_HEIGHT)
            return np.r_[hand[:2] + lifted * (goal - can)[:2], height], 1
        arrived = aside < 0.015 and hand[2] < GRASP_HEIGHT + 0.02
        return np.r_[can[:2], GRASP_HEIGHT + min(3 * max(aside - 0.01, 0), 0.1)], float(arrived)
