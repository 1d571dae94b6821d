"""Demos as they would have been recorded in a varied scene."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.robot import rotations
from arm_core.rollouts.tracker_errors import MeasurementErrors
from arm_core.rollouts.variation import Variation
from arm_core.spaces.hand_view import HAND_VELOCITY
from arm_core.spaces.layout import HAND, Layout
from arm_core.support.arrays import Array

ENOUGH_STEPS = 100_000  # in all copies of the demos
MOST_COPIES = 32
MOST_SHIFT = 0.15  # m
MOST_TURN = 0.5  # rad


def vary_demos(
    demos: Sequence[Episode],
    tracked: Sequence[str],
    variation: Variation,
    movable: bool,
    seed: int,
) -> list[Episode]:
    """Copies of the demos as other trackers would have seen them.

    A clone of these expects the errors, and a discriminator cannot tell demos by their lack.
    If the scene is `movable`, each copy with hand actions is also moved and turned on the table.
    The clone then steers by the poses, and not by the places that they had in the demos.
    """
    rng = np.random.default_rng(seed)
    layout = demos[0].layout
    # No policy can see a bias, and a clone of biased poses learns to half believe them.
    variation = replace(variation, pose_bias=0.0)
    copies = min(math.ceil(ENOUGH_STEPS / sum(map(len, demos))), MOST_COPIES)
    varied = []
    for demo in demos:
        observations = np.repeat(demo.observations[:, None], copies, axis=1)
        actions = np.repeat(demo.actions[:, None], copies, axis=1)
        if movable and layout.moves_hand:
            _move_on_table(layout, observations, actions, rng)
        errors = MeasurementErrors(layout, tracked, variation, rng, observations[0])
        seen = np.stack([errors.measure(rows) for rows in observations])
        for copy in range(copies):
            varied.append(replace(demo, observations=seen[:, copy], actions=actions[:, copy]))
    return varied


def _move_on_table(
    layout: Layout, observations: Array, actions: Array, rng: np.random.Generator
) -> None:
    """In place. Both arrays are (steps, copies, width)."""
    copies = observations.shape[1]
    fields = layout.split(observations)
    shift = np.c_[rng.uniform(-MOST_SHIFT, MOST_SHIFT, (copies, 2)), np.zeros(copies)]
    # A hand that cannot turn would meet a turned body at another angle.
    may_turn = HAND in layout.oriented or not layout.oriented
    turn = rotations.from_yaw(may_turn * rng.uniform(-MOST_TURN, MOST_TURN, copies))
    centre = fields[HAND][:, 0, :3].mean(0)
    for name in layout.located:
        pose = fields[name]
        pose[..., :3] = rotations.rotate(turn, pose[..., :3] - centre) + centre + shift
        if name in layout.oriented:
            pose[..., 3:] = rotations.multiply(turn, pose[..., 3:])
    for first in range(0, layout.widths[HAND_VELOCITY], 3):
        for vectors in (fields[HAND_VELOCITY], actions):
            vectors[..., first : first + 3] = rotations.rotate(
                turn, vectors[..., first : first + 3]
            )
