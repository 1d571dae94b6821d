"""Edited copies that show the replay learner more than a few demos do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.policy.graph_splitting import PICTURE_FEATURES
from arm_core.robot.profile import RobotProfile
from arm_core.rollouts.bent_demos import bend, find_carrying
from arm_core.rollouts.nudged_torques import nudge_joints
from arm_core.rollouts.variation import NOMINAL, Variation
from arm_core.rollouts.varied_demos import MOST_COPIES, vary_demos
from arm_core.support.seeds import Stream, derive_seed

ENOUGH_STEPS = 12_000  # in all copies of the demos


@dataclass(frozen=True)
class Surroundings:
    """What is known of where the learner will act. Of a Gymnasium environment, nothing is."""

    robot: RobotProfile | None = None
    tracked: Sequence[str] = ()  # the poses that a tracker measures
    variation: Variation = NOMINAL  # of the tracker's errors and the object's size


UNKNOWN = Surroundings()


def multiply_demos(
    demos: Sequence[Episode], surroundings: Surroundings, seed: int
) -> Sequence[Episode]:
    """Returns `demos` itself if they cannot be edited, as those with pictures cannot."""
    layout = demos[0].layout
    if PICTURE_FEATURES in layout.columns:
        return demos
    seed = derive_seed(seed, Stream.CLONING)
    copies = min(math.ceil(ENOUGH_STEPS / sum(map(len, demos))), MOST_COPIES)
    rng = np.random.default_rng(seed)
    robot = surroundings.robot
    if robot and not robot.takes_positions and layout.action_dim == len(robot.joints):
        return nudge_joints(demos, robot, copies, rng)
    carrying = find_carrying(demos) if copies > 1 else None
    if carrying:
        demos = [bend(demo, carrying, rng) for demo in demos for _ in range(copies)]
        copies = 1
    if layout.moves_hand:
        demos = vary_demos(
            demos, surroundings.tracked, surroundings.variation, False, seed, most_copies=copies
        )
    return demos
