"""Demos as they would have been recorded in a varied scene."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.rollouts.tracker_errors import MeasurementErrors
from arm_core.rollouts.variation import Variation, random_directions

ENOUGH_STEPS = 60_000  # in all copies of the demos
MOST_COPIES = 16


def vary_demos(
    demos: Sequence[Episode], tracked: Sequence[str], variation: Variation, seed: int
) -> list[Episode]:
    """Copies with the same actions, as other trackers would have seen them.

    A clone of these expects the errors, and a discriminator cannot tell demos by their lack.
    With hand actions each copy is also moved along the table as far as the goal may be. The
    clone then steers by the goal, and not by the one place that it had in the demos.
    """
    rng = np.random.default_rng(seed)
    layout = demos[0].layout
    copies = min(math.ceil(ENOUGH_STEPS / sum(map(len, demos))), MOST_COPIES)
    varied = []
    for demo in demos:
        rows = np.repeat(demo.observations[:, None], copies, axis=1)
        if layout.moves_hand:
            lengths = variation.draw("goal_offset", rng, copies)[:, None]
            shifts = lengths * random_directions(rng, copies, 2)
            for name in layout.located:
                layout.split(rows)[name][..., :2] += shifts
        errors = MeasurementErrors(layout, tracked, variation, rng, rows[0])
        seen = np.stack([errors.measure(row) for row in rows], axis=1)
        varied += [replace(demo, observations=observations) for observations in seen]
    return varied
