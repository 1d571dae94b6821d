import copy
import sys
import time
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
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.environment import SimulatedArms

ARMS = 4
CRUSHING_GRAVITY = """
from arm_sim_bridge.tasks import franka_push

class Heavy(franka_push.FrankaPush):
    def scene(self):
        scene = super().scene()
        scene.option.gravity[2] = -1e13
        return scene
"""


@pytest.fixture
def start_sim(start):
    def start_sim(namespace="/sim/test", task="pusher"):
        arguments = f"--ros-args -r __ns:={namespace} -p mode:=lockstep -p task:={task}".split()
        return start(sys.executable, "-m", "arm_sim_bridge.nodes.sim_node", *arguments)

    return start_sim


def connect(ros_node, task="pusher"):
    return LockstepEnv(*ros_node, StopRequest(), load_task(task), ARMS)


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


def assert_same_as_in_process(env):
    columns = slice(14, 14 + env.task.layout.action_dim)
    for seed in (5, 6):
        found, expected = (
            roll_out(arms, lambda observations: np.sin(9 * observations[:, columns]), seed)
            for arms in (env, SimulatedArms(env.task, ARMS))
        )
        np.testing.assert_array_equal(found.observations, expected.observations)
        np.testing.assert_array_equal(found.rewards, expected.success)


@pytest.mark.parametrize("task", TASK_NAMES)
def test_topics_give_the_same_steps_and_the_sim_ends_with_the_learner(ros_node, start_sim, task):
    sim = start_sim(task=task)
    env = connect(ros_node, task)
    assert_same_as_in_process(env)
    env.close()
    sim.finish()


def test_lost_repeated_and_late_messages_change_nothing(ros_node, start_sim):
    rng = np.random.default_rng(0)
    earlier = {}
    faults = set()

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
    env = connect(ros_node)
    assert_same_as_in_process(env)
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
    env = connect(ros_node)
    env.reset(seed=0)
    broken.append(True)
    with pytest.raises(TrgailError, match=cause):
        env.step(np.zeros((ARMS, 7)))
    env.close()


def test_a_sim_of_another_task_with_the_same_widths_is_refused(ros_node, start_sim):
    start_sim(task="striker")
    env = connect(ros_node)
    with pytest.raises(TrgailError, match=r"sim node runs striker with .* the learner pusher with"):
        env.reset(seed=0)
    env.close()


def test_unstable_physics_ends_the_sim_node_with_one_line(ros_node, start_sim, tmp_path):
    (tmp_path / "heavy.py").write_text(CRUSHING_GRAVITY)
    sim = start_sim(task="heavy.py")
    commands = ros_node[0].create_publisher(JointState, topics.COMMAND, topics.QOS)
    reset = topics.write(JointState(), 0, "effort", np.empty(0))
    reset.header.frame_id = topics.reset_request(seed=0, arms=1)
    step = topics.write(JointState(), 50_000_000, "effort", np.zeros(7))
    deadline = time.monotonic() + 60
    while sim.process.poll() is None and time.monotonic() < deadline:
        commands.publish(reset)
        commands.publish(step)
        time.sleep(0.05)
    assert sim.wait(1) == 1
    assert "the physics is unstable" in sim.output
    assert "Traceback" not in sim.output


def test_a_second_publisher_of_success_is_refused(ros_node, start_sim, wait_until):
    node = ros_node[0]
    start_sim()
    node.create_publisher(JointState, topics.SUCCESS, topics.QOS)
    wait_until(lambda: node.count_publishers("/sim/test/batch/success") == 2)
    env = connect(ros_node)
    with pytest.raises(TrgailError, match="More than one node publishes"):
        env.reset(seed=0)
    env.close()
