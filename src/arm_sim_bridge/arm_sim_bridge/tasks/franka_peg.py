"""A Franka picks up a square peg and puts it into a square hole. Both are turned at random."""

import mujoco
import numpy as np

from arm_core.robot import rotations
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import servo_scene as parts
from arm_sim_bridge.tasks.camera_mounts import FRONT_AND_WRIST
from arm_sim_bridge.tasks.paper_scene import GOAL_COLOUR, add_box
from arm_sim_bridge.tasks.task import Fields, Task, distance, hand_pointing_down

# Lengths are in m.
HALF_WIDTH = 0.015
HALF_HEIGHT = 0.045
PLAY = 0.002  # by which the hole is wider than the peg
DEPTH = 0.03
WALL = 0.03
INSERTED = 0.025
GRASP_HEIGHT = 0.07
GRIPPING_GAP = 2 * HALF_WIDTH + 0.0036  # between the fingers
EMPTY_GAP = 0.015
CLEAR_HEIGHT = 0.14


class FrankaPeg(Task):
    """Put the peg into the hole, to within 5 mm of its floor."""

    name = "franka_peg"
    oriented = ("hand", "object", "goal")
    symmetry = {"object": 4, "goal": 4}  # noqa: RUF012
    gripper = True
    horizon = 140
    movable = True
    camera_mounts = FRONT_AND_WRIST
    tolerance = PLAY
    stops_at_contact = True
    # A fit this close needs a fine tracker, and joints that answer small steps.
    varied = {  # noqa: RUF012
        "object_mass": (0.5, 2),
        "joint_friction": (0, 0.3),
        "gravity_error": (0, 0.01),
        "servo_lag": (0, 0.03),
        "goal_offset": (0, 0.03),
        "pose_bias": (0, 0.0005),
        "pose_noise": (0, 0.0005),
        "pose_delay": (0, 0.05),
    }

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        box = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": (HALF_WIDTH, HALF_WIDTH, HALF_HEIGHT)}
        peg = parts.add_free_body(spec, "object", mass=0.08, **box)
        fixed = [spec.geom("table"), *_add_hole(spec)]
        parts.touch(spec, [peg, *parts.fingers(spec)], fixed, friction=0.3)
        parts.touch(spec, [spec.geom("palm"), *parts.fingers(spec)], [peg], friction=1.0)
        return spec

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        peg = rng.uniform((0.38, -0.17, HALF_HEIGHT), (0.52, -0.03, HALF_HEIGHT), (arms, 3))
        hole = rng.uniform((0.4, 0.1, 0), (0.5, 0.2, 0), (arms, 3))
        turns = rotations.from_yaw(rng.uniform(-np.pi, np.pi, (2, arms)))
        return {"object": np.c_[peg, turns[0]], "goal": np.c_[hole, turns[1]]}

    def goal_distance(self, fields: Fields) -> Array:
        """From the peg's lower end to where it counts as inserted."""
        end = _lower_end(fields["object"])
        aside = np.maximum(distance(end[..., :2], fields["goal"][..., :2]) - 2 * PLAY, 0)
        above = np.maximum(end[..., 2] - (DEPTH - INSERTED), 0)
        return np.hypot(aside, above)

    def script(self, fields: Fields) -> tuple[Array, float]:
        """Turn to the peg and grasp it, lift it, turn it to the hole, and lower it."""
        hand = fields["hand"]
        peg = fields["object"]
        hole = fields["goal"]

        gap = self.finger_gap(fields)
        if gap < EMPTY_GAP:  # The grasp has missed, and the fingers need room to open.
            return np.r_[hand[:2], CLEAR_HEIGHT, hand[3:]], 0

        is_holding = gap < GRIPPING_GAP and distance(hand[:3], peg[:3]) < 0.05
        if not is_holding:
            turn = _nearest_quarter_turn(hand, peg)
            aside = float(distance(hand[:2], peg[:2])) + 0.05 * abs(turn)
            hover = min(3 * max(aside - 0.008, 0), 0.1)
            has_arrived = aside < 0.012 and hand[2] < GRASP_HEIGHT + 0.02
            place = np.r_[peg[:2], hand[2] + 0.5 * (GRASP_HEIGHT + hover - hand[2])]
            return hand_pointing_down(place, rotations.yaw_of(hand[3:]) + turn), float(has_arrived)

        turn = _nearest_quarter_turn(peg, hole)
        to_hole = (hole[:3] - _lower_end(peg))[:2]
        aside = float(np.linalg.norm(to_hole)) + HALF_WIDTH * abs(turn)
        end_height = peg[2] - HALF_HEIGHT
        is_inside = aside < 2 * PLAY and end_height < DEPTH - 0.002
        if is_inside:
            rise = max(-0.5 * end_height - 0.002, -0.01)
        elif aside < PLAY:
            rise = -0.004  # gently, in case it meets the rim
        else:
            rise = 0.6 * (DEPTH + min(aside, 0.02) - end_height)
        # It moves sideways only as far as it has lifted the peg, until it is over the hole.
        share = 1 if aside < 0.01 else np.clip((end_height - 0.01) / 0.025, 0, 1)
        place = hand[:3] + np.r_[0.6 * share * to_hole, rise]
        to_upright = np.cross(rotations.rotate(peg[3:], (0, 0, 1)), np.array([0, 0, 1]))
        rotation = rotations.from_vector(0.5 * to_upright + (0, 0, share * turn))
        return np.r_[place, rotations.multiply(rotation, hand[3:])], 1


def _lower_end(peg: Array) -> Array:
    axis = rotations.rotate(peg[..., 3:], (0, 0, 1))
    return peg[..., :3] - HALF_HEIGHT * axis * np.sign(axis[..., 2:])


def _nearest_quarter_turn(start: Array, end: Array) -> float:
    """The least turn about the vertical after which two square bodies are aligned, in rad."""
    turn = rotations.yaw_of(end[3:]) - rotations.yaw_of(start[3:])
    return float((turn + np.pi / 4) % (np.pi / 2) - np.pi / 4)


def _add_hole(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    """The body `goal`, whose floor is the table. Returns its four walls."""
    goal = spec.worldbody.add_body(name="goal", mocap=True)
    inner = HALF_WIDTH + PLAY / 2
    walls = []
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        half_size = (WALL / 2 if x else inner + WALL, WALL / 2 if y else inner + WALL, DEPTH / 2)
        position = (x * (inner + WALL / 2), y * (inner + WALL / 2), DEPTH / 2)
        walls.append(add_box(goal, half_size, name=f"wall_{x}_{y}", pos=position, rgba=GOAL_COLOUR))
    return walls
