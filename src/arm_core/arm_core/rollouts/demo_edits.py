"""Edits to copies of a demo with hand actions, which show a clone more than the demo did.

Each changes observations and actions (steps, copies, width) in place.
"""

import numpy as np

from arm_core.robot import rotations
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.spaces.hand_view import GRIPPING, HAND_VELOCITY
from arm_core.spaces.layout import GRIPPER, HAND, Layout
from arm_core.support.arrays import Array

SCENE_SHIFT = 0.15  # m
SCENE_TURN = 0.5  # rad
MISSED_SHARE = 0.3
NEAR_GRASP = 0.05  # m
EMPTY_CLOSURES = (0.75, 1.0)  # of fingers that have shut on nothing
BACKING_OFF = -0.25  # times the approach, while the fingers open again
NUDGE_SHIFT = 0.003  # m
NUDGE_TURN = 0.08  # rad
NUDGE_GAIN = 0.8


def scale_grips(layout: Layout, observations: Array, scales: Array) -> None:
    """The fingers stop where they would on an object of each copy's width."""
    fields = layout.split(observations)
    gripping_closures = fields[GRIPPER][fields[GRIPPING] > 0]
    if gripping_closures.size:
        usual = np.median(gripping_closures)
        scaled = (1 - scales * (1 - usual)).clip(0.1)
        fields[GRIPPER][:] = (fields[GRIPPER] * (scaled / usual)[:, None]).clip(0, 1)


def add_missed_grasps(
    layout: Layout, observations: Array, actions: Array, rng: np.random.Generator
) -> None:
    """Some steps of the approach get shut fingers, as after a miss.

    Good demos never show what to do then, which is to open them and approach again.
    """
    fields = layout.split(observations)
    first_closing = (actions[:, 0, -1] > CLOSES_ABOVE).argmax()
    hand = fields[HAND][: first_closing + 1, :, :3]
    is_far = np.linalg.norm(hand[:-1] - hand[-1], axis=-1) > NEAR_GRASP
    has_missed = rng.random(is_far.shape) < MISSED_SHARE
    # Near the grasp, fingers that are partly closed could be holding the object.
    partly_closed = rng.random(is_far.shape) ** 0.5
    shut = rng.uniform(*EMPTY_CLOSURES, is_far.shape)
    closures = np.where(is_far, partly_closed, shut)
    fields[GRIPPER][:first_closing, :, 0][has_missed] = closures[has_missed]
    actions[:first_closing, :, :3][has_missed & ~is_far] *= BACKING_OFF


def nudge_hand(
    layout: Layout, observations: Array, actions: Array, rng: np.random.Generator
) -> None:
    """At each step the hand is a little off its path, and the action leads back.

    Demos seldom show a correction, so a clone makes too weak ones and drifts.
    """
    fields = layout.split(observations)
    hand = fields[HAND]
    steps_and_copies = hand.shape[:2]
    sizes = rng.random((*steps_and_copies, 1))
    shift = sizes * rng.normal(0, NUDGE_SHIFT, (*steps_and_copies, 3))
    turn = sizes * rng.normal(0, NUDGE_TURN, (*steps_and_copies, 3))
    actions[..., :3] -= NUDGE_GAIN * shift
    if layout.widths[HAND_VELOCITY] > 3:
        actions[..., 3:6] -= NUDGE_GAIN * turn
    else:
        turn[:] = 0

    centre = hand[..., :3].copy()
    rotation = rotations.from_vector(turn)
    carried = _carried_pose(layout, fields)
    for name in layout.located:
        pose = fields[name]
        offset = pose[..., :3] - centre
        is_moved = np.full(steps_and_copies, name == HAND)
        if name == carried:
            is_moved = fields[GRIPPING][..., 0] > 0
        pose[is_moved, :3] = (centre + shift + rotations.rotate(rotation, offset))[is_moved]
        if name in layout.oriented:
            pose[is_moved, 3:] = rotations.multiply(rotation, pose[..., 3:])[is_moved]


def _carried_pose(layout: Layout, fields: dict[str, Array]) -> str | None:
    """The name of the pose that stays nearest to the hand while it grips."""
    if GRIPPING not in fields or not fields[GRIPPING].any():
        return None
    gripping = fields[GRIPPING][..., 0] > 0
    hand = fields[HAND][gripping, :3]

    def distance(name: str) -> float:
        return np.linalg.norm(fields[name][gripping, :3] - hand, axis=-1).mean()

    return min((name for name in layout.located if name != HAND), key=distance, default=None)


def move_on_table(
    layout: Layout, observations: Array, actions: Array, rng: np.random.Generator
) -> None:
    """The whole scene is shifted, and turned about the vertical."""
    copies = observations.shape[1]
    fields = layout.split(observations)
    shift = np.c_[rng.uniform(-SCENE_SHIFT, SCENE_SHIFT, (copies, 2)), np.zeros(copies)]
    # A hand that cannot turn would meet a turned body at another angle.
    may_turn = HAND in layout.oriented or not layout.oriented
    turn = rotations.from_yaw(may_turn * rng.uniform(-SCENE_TURN, SCENE_TURN, copies))
    centre = fields[HAND][:, 0, :3].mean(0)
    for name in layout.located:
        pose = fields[name]
        pose[..., :3] = rotations.rotate(turn, pose[..., :3] - centre) + centre + shift
        if name in layout.oriented:
            pose[..., 3:] = rotations.multiply(turn, pose[..., 3:])
    for first in range(0, layout.widths[HAND_VELOCITY], 3):
        for vectors in (fields[HAND_VELOCITY], actions):
            vector = vectors[..., first : first + 3]
            vector[:] = rotations.rotate(turn, vector)
