"""The teleop node and the recorder, as real processes, driven over topics."""

import json
import re
import resource
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped, PoseStamped, Twist
from rclpy.qos import qos_profile_sensor_data
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from arm_core import load_episodes
from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_sim_bridge.setups.task_loading import load_named_task

DRAWER = str(Path(__file__).parents[4] / "examples/drawer_task.py")


class Operator:
    def __init__(self, ros_node):
        self.node, self.executor = ros_node
        self.state = {"phase": None, "marks": 0}
        for topic in ("teleop/state", "recorder/state"):
            self.node.create_subscription(String, topic, self.hear, 1)
        self.targets = self.node.create_publisher(PointStamped, "teleop/target", 1)
        # Made early, since DDS can lose the answer to a client that it has only just found.
        self.clients = {n: self.node.create_client(Trigger, n) for n in ("take/keep", "guard/arm")}
        self.pad = self.node.create_publisher(Joy, "joy", 1)

    def hear(self, message):
        self.state |= json.loads(message.data)

    def until(self, condition, repeat=lambda: None):
        deadline = time.monotonic() + 60
        repeated = 0
        while not condition():
            assert time.monotonic() < deadline, self.state
            if time.monotonic() - repeated > 0.03:
                repeat()
                repeated = time.monotonic()
            self.executor.spin_once(0.01)

    def call(self, service):
        client = self.clients[service]
        self.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done)
        return answer.result().success

    def drive_to(self, place, steps):
        target = PointStamped()
        target.point.x, target.point.y, target.point.z = map(float, place)
        self.drive(partial(self.targets.publish, target), steps)

    def drive(self, publish, steps):
        self.until(lambda: self.state["phase"] == "ready")
        self.until(lambda: self.state["steps"] >= steps, publish)

    def keep(self):
        marks = 2 * self.state["take"]
        assert self.call("take/keep")
        self.until(lambda: self.state["marks"] == marks)


@pytest.fixture
def operator(ros_node):
    return Operator(ros_node)


@pytest.fixture
def teleop(trgail):
    return lambda *options: trgail("teleop", "--namespace", "test", "--out", "bag", *options)


@pytest.mark.parametrize(
    ("name", "place"),
    [("pusher", (0.6, -0.4, -0.2)), (DRAWER, (0.4, 0.1, 0.3))],
)
def test_the_bag_holds_what_the_simulator_saw_and_did(name, place, teleop, operator, tmp_path):
    task = load_named_task(name)
    states = {}
    objects = {}
    sent = []
    servo = task.robot.takes_positions
    for kind, topic, take in (
        (
            JointState,
            task.robot.state_topic,
            lambda m: states.update({tuple(np.float32(m.position)): m}),
        ),
        (
            PoseStamped,
            f"task/{task.poses[1]}",
            lambda m: objects.update({str(m.header.stamp): m.pose.position}),
        ),
        (JointTrajectory if servo else Float64MultiArray, task.robot.command_topic, sent.append),
    ):
        operator.node.create_subscription(kind, topic, take, 1000)
    job = teleop("--task", name, "--speed", 1)
    operator.until(lambda: all(s.get_publisher_count() for s in operator.node.subscriptions))
    operator.drive_to(place, steps=60)
    operator.keep()
    job.press_ctrl_c()
    job.wait()

    (episode,) = load_episodes(tmp_path / "bag")
    operator.until(lambda: len(sent) >= len(episode))  # on a busy machine this node lags
    fields = task.layout.split(episode.observations)
    assert np.linalg.norm(fields["hand"][-1] - place) < 0.03
    for step in range(5, 25):  # while it moves, so that its angles name one state
        angles = tuple(fields["joint_position"][step])
        operator.until(partial(states.get, angles))
        state = states[angles]
        operator.until(partial(objects.get, str(state.header.stamp)))
        assert fields["joint_velocity"][step].tolist() == state.velocity.tolist()
        seen = objects[str(state.header.stamp)]
        assert fields[task.poses[1]][step].tolist() == [seen.x, seen.y, seen.z]
    commands, _ = task.interface.command(episode.actions, fields["joint_position"])
    done = np.array([m.points[0].positions if servo else m.data for m in sent])
    done = done[done.any(axis=1)]  # an arm that takes torques is also told to rest
    limited = np.abs(done - commands).max(axis=1) > 1e-6
    assert limited.sum() <= (10 if servo else 0)  # the speed limit trims its first steps
    with AnyReader([tmp_path / "bag"]) as bag:
        counts = {connection.topic: connection.msgcount for connection in bag.connections}
        connection, _, raw = next(bag.messages())
        assert bag.deserialize(raw, connection.msgtype)
    assert (counts["/sim/test/arm/command"], counts["/sim/test/episode/marks"]) == (len(episode), 2)


def test_a_gamepad_moves_the_stand_in_only_while_its_button_is_held_and_it_sends(
    teleop, operator, tmp_path
):
    angles = []

    def take(state):
        angles.append(state.position[state.name.index("fr3_joint1")])

    operator.node.create_subscription(
        JointState, "franka/joint_states", take, qos_profile_sensor_data
    )
    (tmp_path / "patient.yaml").write_text("extends: fr3\nsafety: {timeout: 1}\n")
    job = teleop("--robot", "standin", "--task", "franka_push", "--arm", "patient.yaml")
    operator.until(lambda: angles and operator.pad.get_subscription_count())
    arm = partial(operator.clients["guard/arm"].call_async, Trigger.Request())
    operator.until(lambda: operator.state["phase"] == "ready", arm)

    def travel(seconds, hold=None):
        pad = Joy(axes=[1.0, 0, 0, 0, 0], buttons=[0, 0, 0, 0, hold or 0])
        before = angles[-1]
        end = time.monotonic() + seconds
        operator.until(
            lambda: time.monotonic() > end, lambda: hold is None or operator.pad.publish(pad)
        )
        return abs(angles[-1] - before)

    assert travel(0.5, hold=0) < 0.002
    travelled = 0
    deadline = time.monotonic() + 10
    while travelled < 0.05:
        travelled += travel(0.2, hold=1)
        assert operator.state["phase"] != "stopped", job.output
        assert time.monotonic() < deadline
    travel(0.9)  # the pad is unplugged with its stick over
    assert any(travel(0.5) < 0.004 for _ in range(3))  # On a busy machine the stand-in lags.
    assert operator.state["phase"] == "recording"
    operator.keep()
    (take,) = load_episodes(tmp_path / "bag")
    assert take.actions[:, 0].max() > 0.005
    assert len(take) == pytest.approx(operator.state["steps"], abs=5)


@pytest.mark.parametrize("mishap", ["kill", "full disk"])
def test_kept_takes_outlive_the_recorder_and_a_lost_one_is_not_called_kept(
    mishap, teleop, operator, tmp_path
):
    job = teleop("--task", "franka_push", "--speed", 2)
    pose = PoseStamped()
    pose.pose.position.x = pose.pose.position.z = 0.4
    pose.pose.orientation.w = 0.0
    pose.pose.orientation.x = pose.pose.orientation.y = 0.5**0.5  # down, and a quarter turn
    twist = Twist()
    twist.angular.z = -1.0
    pad = Joy(axes=[0, 0, 0, -1.0, 0], buttons=[0, 0, 0, 0, 0, 1])  # RB and the right stick
    turning_back = ("teleop/twist", twist) if mishap == "kill" else ("joy", pad)
    for topic, message in (("teleop/target_pose", pose), turning_back):
        publisher = operator.node.create_publisher(type(message), topic, 1)
        operator.drive(partial(publisher.publish, message), steps=10)
        operator.keep()
    recorder = job.node("recorder_node")
    operator.until(lambda: operator.state["phase"] == "ready")
    file = tmp_path / "bag/bag_0.mcap"
    size = file.stat().st_size
    time.sleep(0.5)
    assert file.stat().st_size == size  # No take runs.

    operator.drive_to((0.4, 0, 0.2), steps=3)
    if mishap == "kill":
        recorder.kill()
    else:
        # A limit on the file's size fails a write part of the way, as a full disk does.
        size = file.stat().st_size + 1007
        recorder.rlimit(resource.RLIMIT_FSIZE, (size, size))
    answer = operator.clients["take/keep"].call_async(Trigger.Request())
    operator.until(lambda: answer.done() or job.process.poll() is not None)
    assert not (answer.done() and answer.result().success)
    assert job.wait(20) == 1
    assert re.findall(r"Take (\d): kept", job.output) == ["1", "2"]
    assert re.search("Take 3: (may be )?lost", job.output)
    assert ("SIGKILL" if mishap == "kill" else "cannot be written") in job.output
    assert "Traceback" not in job.output
    takes = load_episodes(tmp_path / "bag")
    assert [take.name for take in takes] == ["take 1", "take 2"]
    kinematics = Kinematics(load_named_task("franka_push").robot)
    hands = kinematics.hand_pose(np.array([take.final_observation[:7] for take in takes]))
    assert rotations.yaw_of(hands[0, 3:]) > 0.2 > -0.2 > rotations.yaw_of(hands[1, 3:])


def test_a_recording_is_never_overwritten(refusal, tmp_path):
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag/bag_0.mcap").write_text("takes")
    assert "already holds a recording" in refusal("teleop", "--out", "bag")
