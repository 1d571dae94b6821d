"""A Franka stands a lying bottle up."""

import mujoco
import numpy as np

from arm_core.robot import rotations
from arm_core.spaces.fields.pose import ROUND
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks import servo_scene as parts
from arm_sim_bridge.tasks.camera_mounts import FRONT_AND_WRIST
from arm_sim_bridge.tasks.paper_scene import OBJECT_COLOUR
from arm_sim_bridge.tasks.task import Fields, Task, distance, hand_pointing_down

# Lengths are in m. The bottle's z axis points to its neck.
RADIUS = 0.025
HALF_HEIGHT = 0.06
MOST_HEADING = np.pi / 3  # of the neck, from straight ahead
UPRIGHT = 0.1  # rad
CLEAR_OF_BOTTLE = 0.1  # from the hand
PAD_RADIUS = 0.005
CLEAR_HEIGHT = 0.2
GRASP_DEPTH = 0.005  # below the bottle's axis
GRASP_TILT = 0.3  # rad toward the bottle's foot, so that the hand ends above the horizontal
GRIPPING_GAP = 2 * RADIUS + 0.0036  # between the fingers
EMPTY_GAP = 0.025

OPEN_BELOW = 0.15  # the gripper's closure, from 0 to 1


class FrankaUpright(Task):
    """Stand the bottle on its foot anywhere on the table, and let go of it."""

    name = "franka_upright"
    poses = ("hand", "object")
    oriented = ("hand", "object")
    symmetry = {"object": ROUND}  # noqa: RUF012
    gripper = True
    horizon = 140
    stops_at_contact = True
    movable = True
    camera_mounts = FRONT_AND_WRIST
    # With servos that lag more, the turn would not fit into an episode.
    varied = {"object_scale": (0.75, 1.25), "servo_lag": (0, 0.03)}  # noqa: RUF012

    def scene(self) -> mujoco.MjSpec:
        spec = self.arm_on_table()
        cylinder = mujoco.mjtGeom.mjGEOM_CYLINDER
        size = (RADIUS, HALF_HEIGHT, 0)
        bottle = parts.add_free_body(spec, "object", mass=0.1, type=cylinder, size=size)
        neck = {"size": (0.01, 0.012, 0), "pos": (0, 0, HALF_HEIGHT + 0.012), "density": 0}
        spec.body("object").add_geom(type=cylinder, rgba=OBJECT_COLOUR, **neck)
        parts.touch(spec, [bottle, *parts.fingers(spec)], [spec.geom("table")], friction=0.5)
        parts.touch(spec, [spec.geom("palm"), *parts.fingers(spec)], [bottle], friction=1.0)
        for pair in spec.pairs[-2:]:
            # Rubber pads touch in a patch and not in a point, so the bottle does not pivot freely.
            pair.condim = 4
            pair.friction[2] = PAD_RADIUS
        return spec

    def draw_start(self, rng: np.random.Generator, arms: int) -> Fields:
        places = rng.uniform((0.48, -0.1, RADIUS), (0.62, 0.1, RADIUS), (arms, 3))
        heading = rotations.from_yaw(rng.uniform(-MOST_HEADING, MOST_HEADING, arms))
        roll = rotations.from_yaw(rng.uniform(-np.pi, np.pi, arms))
        lying = rotations.multiply(rotations.from_vector((0, np.pi / 2, 0)), roll)
        return {"object": np.c_[places, rotations.multiply(heading, lying)]}

    def success(self, fields: Fields) -> Array:
        bottle = fields["object"]
        is_upright = _neck_direction(bottle)[..., 2] > np.cos(UPRIGHT)
        is_on_table = bottle[..., 2] < HALF_HEIGHT + 0.003
        is_far = distance(fields["hand"][..., :3], bottle[..., :3]) > CLEAR_OF_BOTTLE
        is_released = is_far | (fields["gripper"][..., 0] < OPEN_BELOW)
        return is_upright & is_on_table & is_released

    def script(self, fields: Fields) -> tuple[Array, float]:
        """Grasp its middle, lift it and turn it, set it down, open and withdraw."""
        hand = fields["hand"]
        bottle = fields["object"]
        neck = _neck_direction(bottle)
        lean = np.arccos(neck[2].clip(-1, 1))
        is_let_go = fields["gripper"][0] < OPEN_BELOW and lean < 0.4
        if is_let_go:
            behind = bottle[:2] - 0.02 * rotations.rotate(hand[3:], (0, 0, 1))[:2]
            return np.r_[behind, min(hand[2] + 0.02, CLEAR_HEIGHT), hand[3:]], 0
        if lean < 0.16 and bottle[2] < HALF_HEIGHT + 0.009:
            return hand, 0

        if self.finger_gap(fields) < EMPTY_GAP:  # The grasp has missed.
            return np.r_[hand[:2], CLEAR_HEIGHT, hand[3:]], 0

        gap = float(distance(hand[:3], bottle[:3]))
        if self.finger_gap(fields) < GRIPPING_GAP and gap < 0.04:
            foot = bottle[2] - HALF_HEIGHT * abs(neck[2]) - RADIUS * np.sin(lean)
            # It turns only as far as the foot is clear of the table.
            share = 1 if lean < 0.3 else np.clip(foot / 0.015, 0, 1)
            turn = 1.5 * share * lean * np.cross(neck, (0, 0, 1)) / max(np.sin(lean), 1e-6)
            place = hand[:3] + np.array([0, 0, 0.7 * (min(0.15 * lean, 0.035) - 0.008 - foot)])
            return np.r_[place, rotations.multiply(rotations.from_vector(turn), hand[3:])], 1

        grasp = hand_pointing_down(bottle[:3] - (0, 0, GRASP_DEPTH), np.arctan2(neck[1], neck[0]))
        grasp[3:] = rotations.multiply(grasp[3:], rotations.from_vector((0, -GRASP_TILT, 0)))
        turn_left = np.linalg.norm(rotations.turn_between(hand[3:], grasp[3:]))
        aside = float(distance(hand[:2], bottle[:2]) + 0.05 * turn_left)
        grasp[2] += min(3 * max(aside - 0.012, 0), 0.1)
        grasp[2] = (grasp[2] + hand[2]) / 2  # or the fingers would overshoot into the table
        return grasp, float(aside < 0.02 and hand[2] < bottle[2] + 0.008)


def _neck_direction(bottle: Array) -> Array:
    return rotations.rotate(bottle[..., 3:], (0, 0, 1))
