from arm_core.robot.profile_files import load_robot
from arm_sim_bridge.safety.gripper_relay import GripperRelay

FR3 = load_robot("fr3")


def test_the_relay_sends_one_goal_at_a_time_and_none_that_is_stale():
    goals = []
    relay = GripperRelay(FR3.gripper, goals.append)
    for now, value in enumerate([0.9, 1, float("nan"), 0.2]):
        relay.want(now, value)
    assert goals == [0]
    relay.finish(3.1, accepted=True)
    assert goals == [0, 0.039]
    relay.want(4, 1)
    relay.finish(5, accepted=True)  # by now the guard has stopped sending
    relay.want(6, 0)
    assert goals == [0, 0.039]
    relay.want(7, 1)
    relay.finish(7, accepted=False)
    relay.want(8, 1)
    assert goals == [0, 0.039, 0, 0]
