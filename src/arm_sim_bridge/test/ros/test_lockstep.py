import copy
import sys
from functools import partial

import numpy as np
import pytest
from sensor_msgs.msg import JointState

from arm_core.rollouts import roll_out
from arm_core.support.errors import TrgailError
from arm_core.support.lookup import TASK_NAMES
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros import batch_topics as topics
from arm_sim_bridge.ros.lockstep_env import LockstepEnv
from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv

ARMS = 4


@pytest.fixture
def start_sim(start):
    def start_sim(namespace="/sim/test", task="pusher"):
        arguments = f"--ros-args -r __ns:={namespace} -p mode:=lockstep -p task:={task}".split()
        return start(sys.executable, "-m", "arm_sim_bridge.nodes.sim_node", *arguments)

    return start_sim


def relay(node, change):
    """Joins /sim/test to a sim under /sim/far. `change` gives what to send for each message."""
    for topic in (topics.COMMAND, topics.STATE, topics.SUCCESS):
        ends = [topic, f"/sim/far/{topic}"]
        source, target = ends if topic == topics.COMMAND else reversed(ends)
        publisher = node.create_publisher(JointState, target, topics.QOS)

        def forward(topic, publisher, message):
            for sent in change(topic, message):
                publisher.publish(sent)

        node.create_subscription(JointState, source, partial(forward, topic, publisher), topics.QOS)


def assert_same_as_in_process(env, task):
    columns = slice(14, 14 + env.task.layout.action_dim)
    for seed in (5, 6):
        found, expected = (
            roll_out(arms, lambda observations: np.sin(9 * observations[:, columns]), seed)
            for arms in (env, ArmVectorEnv(task, ARMS))
        )
        np.testing.assert_array_equal(found.observations, expected.observations)
        np.testing.assert_array_equal(found.rewards, expected.success)


@pytest.mark.parametrize("task", TASK_NAMES)
def test_topics_give_the_same_steps_and_the_sim_ends_with_the_learner(ros_node, start_sim, task):
    sim, env = start_sim(task=task), LockstepEnv(*ros_node, StopRequest(), task, ARMS)
    assert_same_as_in_process(env, task)
    env.close()
    sim.finish()


def test_lost_repeated_and_late_messages_change_nothing(ros_node, start_sim):
    rng, earlier, faults = np.random.default_rng(0), {}, set()

    def spoil(topic, message):
        past = earlier.setdefault(topic, [])
        past.append(copy.deepcopy(message))
        fault = rng.choice(["lost", "repeated", "late", "none"], p=[0.04, 0.2, 0.3, 0.46])
        faults.add((topic, fault))
        stale = past[rng.integers(len(past))]
        sent = {"lost": [], "repeated": [message] * 2, "late": [stale, message], "none": [message]}
        return sent[fault]

    start_sim("/sim/far")
    relay(ros_node[0], spoil)
    env = LockstepEnv(*ros_node, StopRequest(), "pusher", ARMS)
    assert_same_as_in_process(env, "pusher")
    env.close()
    assert len(faults) == 12


@pytest.mark.parametrize(
    ("sent", "cause"),
    [([0.5] * ARMS, "a 0 or a 1"), ([1.0], "each of the 4 arms"), (None, "judges success")],
)
def test_a_faulty_success_node_is_named(ros_node, start_sim, sent, cause):
    broken = []

    def spoil(topic, message):
        if broken and topic == topics.SUCCESS:
            return [JointState(header=message.header, position=sent)] if sent else []
        return [message]

    start_sim("/sim/far")
    relay(ros_node[0], spoil)
    env = LockstepEnv(*ros_node, StopRequest(), "pusher", ARMS)
    env.reset(seed=0)
    broken.append(True)
    with pytest.raises(TrgailError, match=cause):
        env.step(np.zeros((ARMS, 7)))
    env.close()


def test_a_sim_of_another_task_with_the_same_widths_is_refused(ros_node, start_sim):
    start_sim(task="striker")
    env = LockstepEnv(*ros_node, StopRequest(), "pusher", ARMS)
    with pytest.raises(TrgailError, match=r"sim node runs striker with .* the learner pusher with"):
        env.reset(seed=0)
    env.close()


def test_a_second_publisher_of_success_is_refused(ros_node, start_sim, wait_until):
    node = ros_node[0]
    start_sim()
    node.create_publisher(JointState, topics.SUCCESS, topics.QOS)
    wait_until(lambda: node.count_publishers("/sim/test/batch/success") == 2)
    env = LockstepEnv(*ros_node, StopRequest(), "pusher", ARMS)
    with pytest.raises(TrgailError, match="More than one node publishes"):
        env.reset(seed=0)
    env.close()
