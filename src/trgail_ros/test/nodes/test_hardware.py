"""The policy node, the guard and the stand-in as real processes, with the hardware's names."""

import copy
import json
import os
import pty
import re
import signal
import sys
import threading
import time
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from websockets.sync.client import connect

from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_sim_bridge.setups.task_loading import load_task

FR3 = load_robot("fr3")
STEP = 0.004  # rad, of the policy that `write_policy` writes
TRGAIL = Path(sys.executable).with_name("trgail")
PROFILE = """
extends: fr3
state_topic: relayed_states
state_rate: 100
safety: {timeout: 0.4}
"""


def unspoilt(state):
    return state


class Rig:
    """Relays the stand-in's states to the topic that the profile names, and can spoil them."""

    def __init__(self, node, start, folder, wait_until, write_policy):
        self.node = node
        self.start = start
        self.wait_until = wait_until
        self.profile = folder / "arm.yaml"
        self.profile.write_text(PROFILE)
        self.nominal = folder / "nominal.yaml"
        self.nominal.touch()
        self.policy = write_policy(folder / "policy.onnx", arm_layout(FR3, 20, ["object"], False))
        self.spoil = unspoilt
        self.angle = None
        self.status = DiagnosticStatus()
        self.commands = []
        self.states = deque(maxlen=200)
        self.clients = {}
        self.relay = node.create_publisher(JointState, "/relayed_states", qos_profile_sensor_data)
        self.listen(JointState, "/franka/joint_states", self.take)
        self.listen(DiagnosticStatus, "/guard/state", lambda m: setattr(self, "status", m))
        self.listen(JointState, "/arm/command", lambda m: m.name and self.commands.append(m))
        self.driver = self.start_driver()

    def listen(self, kind, topic, take):
        self.node.create_subscription(kind, topic, take, qos_profile_sensor_data)

    def take(self, state):
        self.angle = state.position[state.name.index("fr3_joint1")]
        self.states.append(state)
        spoilt = self.spoil(copy.deepcopy(state))
        if spoilt:
            self.relay.publish(spoilt)

    def start_node(self, module, *remappings, **parameters):
        words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        words += [word for remapping in remappings for word in ("-r", remapping)]
        return self.start(sys.executable, "-m", module, "--ros-args", *words)

    def start_driver(self, *remappings):
        module = "arm_sim_bridge.nodes.standin_node"
        return self.start_node(module, *remappings, rate=100, vary=self.nominal)

    def start_guard(self):
        return self.start_node("arm_sim_bridge.nodes.guard_node", robot=self.profile)

    def start_policy(self, *remappings):
        module = "synergy_bc_ros.nodes.policy_node"
        return self.start_node(module, *remappings, robot=self.profile, policy=self.policy)

    def call(self, kind, name, request):
        if name not in self.clients:
            self.clients[name] = self.node.create_client(kind, name)
        client = self.clients[name]
        assert client.wait_for_service(60)

        def ask():  # DDS can lose the answer to a client that it has only just found
            answer = client.call_async(request)
            deadline = time.monotonic() + 2
            self.wait_until(lambda: answer.done() or time.monotonic() > deadline)
            return answer.done() and answer.result()

        return self.wait_until(ask)

    def arm(self, namespace=""):
        self.wait_until(
            lambda: self.call(Trigger, f"{namespace}/guard/arm", Trigger.Request()).success
        )

    def get_moving(self):
        self.arm()
        self.wait_until(lambda: self.status.name == "running")
        before = self.angle
        self.wait_until(lambda: self.angle > before + 2 * STEP, 10)

    def assert_still(self, seconds=1.0):
        time.sleep(0.4)
        self.states.clear()
        time.sleep(seconds)
        self.wait_until(lambda: len(self.states) > 20, 5)
        angles = np.array([state.position for state in list(self.states)])
        assert np.ptp(angles, axis=0).max() < STEP / 2

    def assert_stopped(self, reason):
        """`reason` is a regular expression."""
        self.wait_until(lambda: self.status.name == "disarmed", 5)
        assert re.search(reason, self.status.message)


@pytest.fixture
def rig(ros_node, start, tmp_path, wait_until, write_policy):
    node, executor = ros_node
    rig = Rig(node, start, tmp_path, wait_until, write_policy)
    ending = threading.Event()

    def spin():
        while not ending.is_set():
            executor.spin_once(0.01)

    thread = threading.Thread(target=spin)
    thread.start()
    yield rig
    ending.set()
    thread.join()


@pytest.fixture
def moving(rig):
    rig.guard = rig.start_guard()
    rig.server = rig.start_policy()
    rig.get_moving()
    return rig


def test_spoilt_states_each_stop_the_arm_until_it_is_armed_again(moving):
    first = []

    def frozen(state):
        first.append(state)
        first[0].header.stamp = state.header.stamp
        return first[0]

    def with_nan(state):
        return JointState(header=state.header, name=state.name, position=[np.nan] * len(state.name))

    def short_of_a_joint(state):
        state.name = [name.replace("fr3_joint4", "elbow") for name in state.name]
        return state

    def an_hour_ahead(state):
        state.header.stamp.sec += 3600
        return state

    def at_zeros(state):
        state.position = [0.0] * len(state.name)
        return state

    def once_at_zeros(state):
        moving.spoil = unspoilt
        return at_zeros(state)

    faults = {
        "jumped by 2.* rad in fr3_joint4": at_zeros,
        "jumped by 2.* rad": once_at_zeros,
        "has stopped": lambda state: None,
        "is frozen": frozen,
        "NaN": with_nan,
        "lacks fr3_joint4": short_of_a_joint,
        "clock that jumped": an_hour_ahead,
    }
    for reason, spoil in faults.items():
        before = np.array(moving.states[-1].position)
        moving.spoil = spoil
        moving.assert_stopped(reason)
        moving.call(Trigger, "/guard/stop", Trigger.Request())
        moving.spoil = unspoilt
        moving.assert_still(0.5)
        assert np.abs(moving.states[-1].position - before).max() < 5 * STEP, reason
        moving.get_moving()


def test_a_force_or_a_silent_contact_topic_stops_the_arm(rig):
    rig.profile.write_text(f"{PROFILE}contact: {{topic: wrist_sensor}}")
    wrenches = rig.node.create_publisher(WrenchStamped, "/wrist_sensor", 1)
    wrench = WrenchStamped()
    wrench.wrench.force.z = -25.0  # the weight of a tool
    timer = rig.node.create_timer(0.02, lambda: wrenches.publish(wrench))
    rig.start_guard()
    rig.start_policy()
    rig.get_moving()
    wrench.wrench.force.z = 20.0
    rig.assert_stopped("presses on something: /wrist_sensor reads 45.0 N")
    rig.get_moving()
    timer.cancel()
    rig.assert_stopped("wrist_sensor is stale")


def test_a_mock_profile_takes_exact_repeats_but_not_a_real_driver(rig):
    def as_mock_hardware(state):
        state.position = np.round(state.position, 3).tolist()
        state.velocity = state.effort = [0.0] * len(state.name)
        return state

    rig.spoil = as_mock_hardware
    rig.profile.write_text(f"{PROFILE.replace('fr3', 'fr3_mock')}contact: {{topic: silent}}")
    rig.start_guard()
    rig.start_policy()
    rig.get_moving()
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    hardware = "<hardware><plugin>franka_hardware/FrankaHardwareInterface</plugin></hardware>"
    urdf = String(data=f"<robot><ros2_control>{hardware}</ros2_control></robot>")
    rig.node.create_publisher(String, "/robot_description", latched).publish(urdf)
    rig.assert_stopped("the profile is for mock hardware")


def test_a_killed_policy_stops_the_arm_and_a_new_one_does_not_start_it(moving):
    moving.server.kill()
    moving.assert_stopped("commander is silent")
    moving.start_policy().wait_for("Disarmed")
    moving.assert_still()
    moving.get_moving()


def test_a_killed_guard_leaves_the_arm_standing_and_a_new_one_is_disarmed(moving):
    before = moving.angle
    moving.guard.kill()
    moving.server.wait_for("the guard is silent")
    moving.start_guard()
    moving.wait_until(lambda: moving.status.name == "disarmed")
    moving.assert_still()
    assert abs(moving.angle - before) < 5 * STEP


def test_a_second_commander_a_nan_command_and_a_stop_request_each_stop_the_arm(moving):
    moving.call(Trigger, "/guard/stop", Trigger.Request())
    moving.assert_stopped("a stop was asked for")
    moving.assert_still(0.5)

    moving.get_moving()
    commands = moving.node.create_publisher(JointState, "/arm/command", 1)
    nan = JointState(name=FR3.joint_names, position=[np.nan] * 7, header=moving.commands[-1].header)
    moving.wait_until(lambda: commands.publish(nan) or moving.status.name == "disarmed")
    moving.assert_stopped("NaN")
    moving.assert_still(0.5)

    moving.get_moving()
    second = moving.start_policy("__node:=rival")
    moving.wait_until(lambda: moving.status.name == "disarmed")
    second.wait_for("Waiting: a second commander is sending")
    assert not moving.call(Trigger, "/guard/arm", Trigger.Request()).success
    second.kill()
    moving.assert_still()

    moving.get_moving()
    moving.node.create_publisher(JointTrajectory, f"/{FR3.command_topic}", 1)
    moving.assert_stopped("second commander publishes")


def test_a_restarted_driver_is_not_moved(moving):
    moving.driver.kill()
    moving.assert_stopped("relayed_states has stopped|no controller listens|is stale")
    moving.angle = None
    moving.start_driver()
    moving.wait_until(lambda: moving.angle is not None)
    moving.assert_still(1.5)
    assert moving.status.name == "disarmed"


def test_a_request_to_arm_lapses_while_the_guard_is_frozen(moving):
    moving.call(Trigger, "/guard/stop", Trigger.Request())
    moving.assert_stopped("a stop was asked for")
    moving.guard.process.send_signal(signal.SIGSTOP)
    answer = moving.clients["/guard/arm"].call_async(Trigger.Request())
    time.sleep(1)
    moving.guard.process.send_signal(signal.SIGCONT)
    moving.wait_until(answer.done)
    assert "has lapsed" in answer.result().message
    moving.assert_still(0.5)
    moving.get_moving()


def test_a_frozen_or_dead_page_stops_the_arm_and_what_was_pressed_meanwhile_lapses(moving):
    layout = f"'{arm_layout(FR3).to_json()}'"
    page = moving.start_node("trgail_ros.nodes.page_node", robot=moving.profile, layout=layout)
    page.wait_for(r"Open http\S+\n")
    origin, key = re.search(r"Open (\S+)/#(\S+)", page.output).groups()
    with connect(f"{origin.replace('http', 'ws')}/{key}", origin=origin, max_queue=None) as socket:

        def wait_until_shown(name):
            while name not in json.loads(socket.recv(30)):
                pass

        wait_until_shown("guard")
        moving.get_moving()
        page.process.send_signal(signal.SIGSTOP)
        moving.assert_stopped("page's node is silent")
        socket.send(json.dumps({"call": "guard/arm"}))
        time.sleep(0.5)
        page.process.send_signal(signal.SIGCONT)
        wait_until_shown("refusal")
        moving.assert_still(0.5)
        assert moving.status.name == "disarmed"

    moving.get_moving()
    before = moving.angle
    page.kill()
    moving.assert_stopped("page's node is silent")
    assert abs(moving.angle - before) < 14 * STEP  # The time-out is eight periods.


def test_ctrl_c_holds_the_arm_and_leaves_no_process(rig, trgail):
    job = trgail("run", rig.policy, "--robot", rig.profile)
    job.wait_for("Disarmed")
    rig.assert_still(0.5)
    rig.get_moving()
    job.press_ctrl_c()
    before = rig.angle
    assert job.wait(10) == 130
    assert not job.survivors()
    assert "Traceback" not in job.output
    rig.assert_still()
    assert abs(rig.angle - before) < 5 * STEP


def test_beta_changes_at_the_next_step_and_only_within_its_range(moving):
    def set_beta(value):
        request = SetParameters.Request(
            parameters=[Parameter("beta", value=value).to_parameter_msg()]
        )
        return moving.call(SetParameters, "/policy/set_parameters", request).results[0]

    reports = []
    moving.listen(DiagnosticArray, "/diagnostics", reports.append)
    assert "Use -2.0 to 2.0" in set_beta(3.0).reason
    assert set_beta(-2).successful
    acknowledged = len(moving.commands)
    moving.wait_until(lambda: len(moving.commands) > acknowledged + 1)
    command = moving.commands[acknowledged + 1]  # the one before may have been on its way
    state = next(s for s in list(moving.states) if s.header.stamp == command.header.stamp)
    measured = state.position[state.name.index("fr3_joint1")]
    assert command.position[0] - measured == pytest.approx(-2 * STEP, abs=1e-6)
    moving.wait_until(lambda: reports and reports[-1].status[0].values[0].value == "-2.0")


def test_a_pose_that_is_missing_or_wrong_holds_the_arm(rig, trgail):
    rig.profile.write_text(f"{PROFILE}remap: {{task/object: /tracker/puck}}")
    poses = rig.node.create_publisher(PoseStamped, "/tracker/puck", 1)
    tracker = SimpleNamespace(frame=FR3.base_frame, x=0.5, lag=0)

    def track():
        pose = PoseStamped()
        pose.header.frame_id = tracker.frame
        pose.header.stamp = rig.node.get_clock().now().to_msg()
        pose.header.stamp.sec -= tracker.lag
        pose.pose.position.x = tracker.x
        poses.publish(pose)

    def activate(is_active):
        parameter = Parameter("controller_active", value=is_active).to_parameter_msg()
        rig.call(
            SetParameters, "/standin/set_parameters", SetParameters.Request(parameters=[parameter])
        )

    activate(False)
    check = trgail("check", "--robot", rig.profile, "--task", "franka_push")
    assert check.wait() == 1
    activate(True)
    assert "MISMATCH    fr3_arm_controller is inactive" in check.output
    assert re.search(r"contact .*_frame reads \d\.\d N \(limit 40\)", check.output)
    assert "MISMATCH    /tracker/puck is silent" in check.output
    assert "/standin" in check.output
    job = trgail("run", rig.policy, "--robot", rig.profile)
    job.wait_for("Waiting: /tracker/puck is silent")
    rig.wait_until(lambda: "puck is silent" in str(rig.status.values), 20)
    assert "puck is silent" in rig.call(Trigger, "/guard/arm", Trigger.Request()).message
    timer = rig.node.create_timer(0.05, track)
    for name, wrong, reason in (
        ("frame", "camera", "puck is in the frame 'camera', not 'fr3_link0'"),
        ("x", -0.5, "puck jumped by 1.00 m within an episode"),
        ("x", 500.0, "puck is 500 m from the base"),
        ("lag", 30, "puck is stamped 30 s behind the joint states"),
    ):
        rig.get_moving()
        right = getattr(tracker, name)
        setattr(tracker, name, wrong)
        rig.assert_stopped(reason)
        setattr(tracker, name, right)
    rig.get_moving()
    timer.cancel()
    rig.assert_stopped("is stale")
    rig.assert_still(0.5)

    job.kill()
    tracker.lag = -30
    check = trgail("check", "--robot", rig.profile, "--task", "franka_push")
    rig.wait_until(lambda: "check" in rig.node.get_node_names())
    time.sleep(2.5)  # as when DDS finds the tracker late
    timer.reset()
    assert check.wait() == 1
    assert "silent" not in check.output
    assert "inactive" not in check.output
    assert "MISMATCH    /tracker/puck is stamped 30 s ahead of the joint states" in check.output


def test_simulated_jobs_cannot_move_a_stand_in_on_the_same_domain(
    rig, trgail, tmp_path, write_policy
):
    task = load_task("franka_push")
    policy = write_policy(tmp_path / "push.onnx", task.layout, task.name)
    trgail("run", policy, "--namespace", "a")
    guarded = trgail("run", policy, "--robot", "standin", "--vary", rig.nominal, "--namespace", "b")
    targets = {"a": [0], "b": [0]}
    every_target = []
    for name, sent in targets.items():
        rig.listen(
            JointState, f"/sim/{name}/arm/command", lambda m, s=sent: s.extend(m.position[:1])
        )
    rig.listen(JointTrajectory, f"/{FR3.command_topic}", every_target.append)
    guarded.wait_for("Disarmed")
    assert targets["b"] == [0]
    rig.wait_until(lambda: rig.arm("/sim/b") or min(map(max, targets.values())) > 0.1)
    assert not every_target
    assert abs(rig.angle) < STEP / 2


def test_on_a_real_arm_eval_asks_the_person_for_each_reset_and_outcome(rig, tmp_path, write_policy):
    rig.wait_until(lambda: rig.states)
    rig.driver.press_ctrl_c()
    rig.driver.finish()
    rig.start_driver("task/reset:=no/reset", "task/success:=no/success")
    task = load_task("franka_push")
    policy = write_policy(tmp_path / "push.onnx", task.layout, task.name)
    keyboard, terminal = pty.openpty()
    options = ["--robot", rig.profile, "--json", "--episodes", 3, "--beta", 0.5]
    job = rig.start(TRGAIL, "eval", policy, *options, terminal=os.ttyname(terminal))

    def answer(question, count, line):
        rig.wait_until(lambda: job.output.count(question) == count, 30)
        os.write(keyboard, line)

    job.wait_for("Set the scene")
    commander = job.node("eval_node")
    commander.suspend()
    os.write(keyboard, b"a\n")
    time.sleep(0.7)
    commander.resume()
    job.wait_for("Not armed: that was typed while this node was not listening")
    time.sleep(1)  # The states that queued up meanwhile look to it like a jump of their clock.
    rig.wait_until(lambda: rig.status.values[0].value == "")

    answer("Set the scene", 1, b"a\n")
    answer("Did it succeed", 1, b"y\n")
    answer("Set the scene", 2, b"a\n")
    rig.wait_until(lambda: rig.status.name == "running")
    os.write(keyboard, b"\n")
    rig.wait_until(lambda: job.output.count("Set the scene") == 3)
    job.process.send_signal(signal.SIGINT)
    job.wait()
    result = json.loads(job.output.splitlines()[-1])
    assert (result["episodes"], result["success_rate"], result["stopped"]) == (2, 0.5, 1)


def test_recurrent_state_starts_afresh_in_each_episode(rig):
    parameters = {"robot": rig.profile, "policy": rig.policy, "horizon": 8, "episodes": 2}
    rig.start_guard()
    server = rig.start_node("synergy_bc_ros.nodes.policy_node", **parameters)
    states = {}
    rig.listen(JointState, "/relayed_states", lambda m: states.update({str(m.header.stamp): m}))
    rig.arm()
    server.finish()
    counts = []
    for command in rig.commands:
        state = states.get(str(command.header.stamp))
        if state:
            measured = state.position[state.name.index("fr3_joint7")]
            counts.append(round(1e5 * (command.position[6] - measured)))
    assert len(counts) > 10
    assert max(counts) == 7


def test_a_policy_that_does_not_fit_is_refused_before_any_node_starts(
    refusal, tmp_path, write_policy
):
    push = load_task("franka_push")
    pusher = load_task("pusher")
    write_policy(tmp_path / "push.onnx", push.layout, push.name)
    write_policy(tmp_path / "pusher.onnx", pusher.layout, pusher.name)
    write_policy(tmp_path / "fast.onnx", arm_layout(FR3, 50, push.poses, False), push.name)
    for expected, arguments in {
        "joints is ['fr3_joint1'": "run push.onnx --robot iiwa",
        "kind of action is torque": "run pusher.onnx --robot fr3",
        "position targets only": "eval pusher.onnx --robot standin",
        "rate in Hz is 50, not 20": "run fast.onnx --robot standin",
        "outside this policy's range": "eval push.onnx --robot standin --beta 3",
        "Did you mean 'fr3'": "run push.onnx --robot fr4",
        "outside /sim": "run push.onnx --robot fr3 --namespace /sim/a",
    }.items():
        assert expected in refusal(*arguments.split())
