"""A teleop job on the stand-in as hardware, whose poses come from a camera by way of TF."""

import importlib.util
import json
import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String
from std_srvs.srv import Trigger

from arm_core import load_episodes
from arm_core.datasets.bags.reading import read_session

HAS_TF = importlib.util.find_spec("tf2_msgs") is not None
PROFILE = """
extends: fr3
state_rate: 100
safety: {timeout: 1}
frames: {object: puck}
"""
PUCK = (0.5, 0.1, 0.02)


def transform(parent, child, place, stamp=None, turn=(1, 0, 0, 0)):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    message.header.stamp = stamp or message.header.stamp
    shift = message.transform.translation
    shift.x, shift.y, shift.z = map(float, place)
    rotation = message.transform.rotation
    rotation.w, rotation.x, rotation.y, rotation.z = map(float, turn)
    return message


@pytest.mark.skipif(HAS_TF, reason="tf2_msgs is installed")
def test_a_job_that_needs_tf_says_what_to_install(trgail, tmp_path):
    (tmp_path / "arm.yaml").write_text(PROFILE)
    job = trgail("check", "--robot", "arm.yaml", "--task", "franka_push")
    assert job.wait() != 0
    assert "'object' is the frame 'puck', and /tf cannot be read without tf2_msgs" in job.output


@pytest.mark.skipif(not HAS_TF, reason="tf2_msgs is not installed, and has no wheels")
def test_takes_hold_the_static_transforms_and_a_lost_frame_stops_the_arm(
    trgail, start, ros_node, tmp_path
):
    from tf2_msgs.msg import TFMessage

    node, executor = ros_node
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    for fixed in (
        transform("world", "fr3_link0", (0, 0, 0.7)),
        transform("world", "camera", (1, 0, 1.7), turn=(0, 1, 0, 0)),  # It looks straight down.
    ):
        publisher = node.create_publisher(TFMessage, "/tf_static", latched)
        publisher.publish(TFMessage(transforms=[fixed]))
    frames = node.create_publisher(TFMessage, "/tf", 100)
    goals = node.create_publisher(PoseStamped, "/task/goal", 1)
    targets = node.create_publisher(PointStamped, "/teleop/target", 1)
    seen = {"puck": (-0.5, -0.1, 0.98), "something_else": (0, 0, 1)}

    def look():
        stamp = node.get_clock().now().to_msg()
        for name, place in seen.items():
            frames.publish(TFMessage(transforms=[transform("camera", name, place, stamp)]))
        goal = PoseStamped()
        goal.header.frame_id = "camera"
        goal.header.stamp = stamp
        goal.pose.position.z = 1.0
        goals.publish(goal)

    node.create_timer(0.03, look)
    state = {"phase": None, "marks": 0}
    for topic in ("/teleop/state", "/recorder/state"):
        node.create_subscription(String, topic, lambda m: state.update(json.loads(m.data)), 1)
    arm = node.create_client(Trigger, "/guard/arm")
    keep = node.create_client(Trigger, "/take/keep")

    (tmp_path / "arm.yaml").write_text(PROFILE)
    standin = "-m", "arm_sim_bridge.nodes.standin_node", "--ros-args", "-p", "rate:=100"
    start(sys.executable, *standin, "-r", "task/goal:=unused")
    job = trgail("teleop", "--robot", "arm.yaml", "--task", "franka_push", "--out", "bag")

    def until(condition, repeat=lambda: None):
        deadline = time.monotonic() + 60
        repeated = 0
        while not condition():
            assert time.monotonic() < deadline, (state, job.output)
            if time.monotonic() - repeated > 0.1:
                repeat()
                repeated = time.monotonic()
            executor.spin_once(0.01)

    def drive():
        until(lambda: state["phase"] == "ready", lambda: arm.call_async(Trigger.Request()))
        target = PointStamped()
        target.point.x, target.point.z = 0.4, 0.4
        until(lambda: state["steps"] >= 10, lambda: targets.publish(target))

    ends = []
    for number in (1, 2):
        drive()
        keep.call_async(Trigger.Request())
        until(lambda number=number: state["marks"] == 2 * number)
        ends.append(state["ended_at"])
    drive()
    del seen["puck"]
    until(lambda: "the frame 'puck' is stale" in job.output)
    job.press_ctrl_c()
    job.wait()
    assert "Traceback" not in job.output

    takes = load_episodes(tmp_path / "bag")
    (last_alone,) = read_session(tmp_path / "bag/bag_0.mcap", ends[0]).takes[0].parts
    assert [take.name for take in takes] == ["take 1", "take 2"]
    for take in (*takes, last_alone):
        fields = take.layout.split(take.observations)
        np.testing.assert_allclose(fields["object"] - PUCK, 0, atol=1e-6)
        np.testing.assert_allclose(fields["goal"] - (1, 0, 0), 0, atol=1e-6)
