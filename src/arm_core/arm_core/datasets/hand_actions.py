"""Demos of joint steps as demos of hand steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.hand_view import HandView
from arm_core.spaces.layout import HAND, POSITION
from arm_core.support.arrays import Array

# A hand that is merely pushed aside by contact, or lags behind its target, turns less.
TURNED_ANGLE = 0.2  # rad from the start pose's orientation
TURNED_SHARE = 0.02  # of the steps


def needs_turning(arm: ArmInterface, episodes: Sequence[Episode]) -> bool:
    """Whether the task observes the hand's orientation, or the demos change it."""
    layout = arm.layout
    robot = arm.robot
    if HAND in layout.oriented:
        return True
    kinematics = Kinematics(robot)
    start = kinematics.hand_pose(robot.start)[3:]

    def turned_steps(angles: Array) -> int:
        turns = rotations.turn_between(start, kinematics.hand_pose(angles)[:, 3:])
        return int((np.linalg.norm(turns, axis=-1) > TURNED_ANGLE).sum())

    turned = sum(turned_steps(each.observations[:, layout.columns[POSITION]]) for each in episodes)
    return turned > TURNED_SHARE * sum(map(len, episodes))


def in_hand_view(episodes: Sequence[Episode], view: HandView) -> list[Episode]:
    converted = []
    for episode in episodes:
        final = episode.final_observation
        rows = episode.observations if final is None else np.vstack([episode.observations, final])
        seen = view.observe_episode(rows, is_demo=True)
        converted.append(
            replace(
                episode,
                layout=view.layout,
                observations=seen[: len(episode)],
                actions=view.hand_actions(episode.actions, episode.observations),
                final_observation=None if final is None else seen[-1],
            )
        )
    return converted
