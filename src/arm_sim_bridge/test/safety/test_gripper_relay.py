from dataclasses import replace

import pytest

from arm_core.robot.gripper_goals import goal_for
from arm_core.robot.profile_files import load_robot
from arm_sim_bridge.safety.gripper_relay import GripperRelay

HAND = load_robot("fr3").gripper


def closings(goals):
    return [goal.closes for goal in goals]


def test_the_relay_sends_one_goal_at_a_time_and_none_that_is_stale():
    goals = []
    relay = GripperRelay(HAND, goals.append)
    for tenths, value in enumerate([0.9, 1, float("nan"), 0.2]):
        relay.want(tenths / 10, value)
    assert closings(goals) == [True]
    relay.finish(0.4, goals[-1], is_done=True)
    assert closings(goals) == [True, False]
    relay.want(1, 1)
    relay.finish(2, goals[-1], is_done=True)  # by now the guard has stopped sending
    relay.want(6, 0)
    assert closings(goals) == [True, False]
    relay.want(7, 1)
    relay.finish(7, goals[-1], is_done=False)
    relay.want(8, 1)
    assert closings(goals) == [True, False, True, True]


def test_a_lost_result_or_answer_holds_the_gripper_up_only_for_a_while():
    goals = []
    relay = GripperRelay(HAND, goals.append)
    relay.want(0, 1)
    relay.want(3, 1)  # The first was never answered.
    relay.accept(goals[-1])
    relay.want(6, 1)
    assert closings(goals) == [True, True]
    relay.want(7, 0)
    relay.want(7.1, 1)
    relay.finish(7.1, goals[1], is_done=True)  # too late to say anything of the opening
    assert closings(goals) == [True, True, False]


@pytest.mark.parametrize(
    ("action", "types"),
    [
        ("left/franka_gripper/gripper_action", ["Move", "Grasp"]),  # as in a copied profile
        ("hand/grasp", ["Move", "Grasp"]),
        ("xarm_gripper/gripper_action", ["GripperCommand"] * 2),
    ],
)
def test_only_the_franka_hand_gets_its_own_actions(action, types):
    gripper = replace(HAND, action=action)
    assert [goal_for(gripper, closes).action_type for closes in (False, True)] == types


def test_the_gen3_is_offered_no_effort():
    assert "command.effort" not in goal_for(load_robot("gen3").gripper, closes=True).fields
