"""Demos as they would have been recorded in a varied scene."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.rollouts import demo_edits
from arm_core.rollouts.tracker_errors import MeasurementErrors
from arm_core.rollouts.variation import Variation
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.spaces.hand_view import GRIPPING
from arm_core.spaces.layout import GRIPPER

ENOUGH_STEPS = 100_000  # in all copies of the demos
MOST_COPIES = 32
STEPS_AFTER_SUCCESS = 20
STEPS_ROUND_SWITCH = 4
SWITCH_REPEATS = 3


def vary_demos(
    demos: Sequence[Episode],
    tracked: Sequence[str],
    variation: Variation,
    movable: bool,
    seed: int,
    most_copies: int = MOST_COPIES,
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
    copies = min(math.ceil(ENOUGH_STEPS / sum(map(len, demos))), most_copies)
    varied = []
    for demo in demos:
        observations = np.repeat(demo.observations[:, None], copies, axis=1)
        actions = np.repeat(demo.actions[:, None], copies, axis=1)
        if movable and layout.moves_hand:
            demo_edits.move_on_table(layout, observations, actions, rng)
        if GRIPPING in layout.columns:
            demo_edits.scale_grips(
                layout, observations, variation.draw("object_scale", rng, copies)
            )
            demo_edits.add_missed_grasps(layout, observations, actions, rng)
        if layout.moves_hand:
            demo_edits.nudge_hand(layout, observations, actions, rng)
        errors = MeasurementErrors(layout, tracked, variation, rng, observations[0])
        seen = np.stack([errors.measure(rows) for rows in observations])
        for steps in _stretches_to_clone(demo):
            intervened = None if demo.intervened is None else demo.intervened[steps]
            varied += [
                Episode(layout, seen[steps, copy], actions[steps, copy], intervened=intervened)
                for copy in range(copies)
            ]
    return varied


def _stretches_to_clone(demo: Episode) -> list[slice]:
    """The demo without most of its idle end, and again the steps at which a gripper switches."""
    end = len(demo)
    if demo.success is not None and demo.success[-1]:
        end = len(demo) - int(demo.success[::-1].argmin()) + STEPS_AFTER_SUCCESS
    stretches = [slice(end)]
    if GRIPPER in demo.layout.columns:
        for step in np.flatnonzero(np.diff(demo.actions[:, -1] > CLOSES_ABOVE)).tolist():
            around = slice(max(step - STEPS_ROUND_SWITCH, 0), step + 1 + STEPS_ROUND_SWITCH)
            stretches += [around] * SWITCH_REPEATS
    return [steps for steps in stretches if demo.demonstrated[steps].any()]
