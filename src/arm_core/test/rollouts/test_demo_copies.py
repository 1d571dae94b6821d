"""Edited copies of demos must stay true to how the actions move the scene."""

import numpy as np
import pytest

from arm_core.datasets.episode import Episode
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile_files import load_robot
from arm_core.rollouts.bent_demos import bend, find_carrying
from arm_core.rollouts.nudged_torques import nudge_joints
from arm_core.rollouts.related_columns import related_columns
from arm_core.spaces.arm_interface import arm_layout
from arm_core.spaces.layout import HAND, POSITION, Layout

GAIN = 0.02
# In no usual order, so that nothing can follow from where a column stands.
HAND_COLUMNS = [5, 0]
OBJECT_COLUMNS = [1, 6]
GOAL_COLUMNS = [4, 2]


def carrying_demo(rng):
    """In a plane, a hand goes to an object and takes it to a goal. Column 3 is noise."""
    start, place, goal = rng.uniform(-0.1, 0.1, (3, 2)) + np.array([[0, 0], [0.3, 0.4], [0.7, 0]])
    path = np.vstack([np.linspace(start, place, 20, endpoint=False), np.linspace(place, goal, 20)])
    observations = rng.normal(size=(40, 7)).astype(np.float32)
    observations[:, HAND_COLUMNS] = path
    observations[:, OBJECT_COLUMNS] = np.vstack([[place] * 20, path[20:]])
    observations[:, GOAL_COLUMNS] = goal
    actions = np.diff(path, axis=0, append=path[-1:])[:, ::-1] / GAIN
    return Episode(Layout.from_widths(7, 2), observations, actions.astype(np.float32))


@pytest.mark.parametrize("seed", range(3))
def test_a_bent_demo_still_brings_the_object_to_the_goal_by_its_actions(seed):
    rng = np.random.default_rng(seed)
    demos = [carrying_demo(rng) for _ in range(5)]
    assert {(1, 5), (0, 6), (1, 4), (2, 6)} <= set(related_columns(demos))

    bent = bend(demos[0], find_carrying(demos), rng)
    hand = bent.observations[:, HAND_COLUMNS]
    carried = bent.observations[:, OBJECT_COLUMNS]
    assert np.abs(carried[0] - demos[0].observations[0, OBJECT_COLUMNS]).max() > 0.005
    assert np.diff(hand, axis=0) == pytest.approx(GAIN * bent.actions[:-1, ::-1], abs=1e-5)
    assert carried[21:] == pytest.approx(hand[21:], abs=1e-5)
    assert carried[-1] == pytest.approx(bent.observations[0, GOAL_COLUMNS], abs=1e-5)


def test_demos_in_which_nothing_is_carried_are_not_bent():
    rng = np.random.default_rng(0)
    layout = Layout.from_widths(6, 2)
    for steps in (1, 4, 50):
        demos = [Episode(layout, *np.hsplit(rng.normal(size=(steps, 8)), [6])) for _ in range(3)]
        assert find_carrying(demos) is None
        assert related_columns(demos) == []


def test_a_nudged_joint_is_driven_back_and_the_hand_moves_with_it():
    robot = load_robot("pusher_arm")
    layout = arm_layout(robot)
    times = np.arange(60)[:, None] / layout.rate
    middles = np.mean([joint.limits for joint in robot.joints], axis=1)
    angles = middles + 0.2 * np.sin(3 * times)
    speeds = np.tile(0.6 * np.cos(3 * times), 7)
    torques = 0.1 * np.diff(speeds, axis=0, append=speeds[-1:]) * layout.rate + 0.5 * speeds
    hand = Kinematics(robot).hand
    observations = layout.join({POSITION: angles, "joint_velocity": speeds, HAND: hand(angles)})

    (copy,) = nudge_joints(
        [Episode(layout, observations, torques)], robot, 1, np.random.default_rng(0)
    )
    fields = layout.split(copy.observations)
    turns = fields[POSITION] - angles
    assert np.corrcoef(turns.ravel(), (copy.actions - torques).ravel())[0, 1] < -0.9
    assert fields[HAND] == pytest.approx(hand(fields[POSITION]), abs=1e-5)
