"""Listens to an arm and reports what does not match its profile. It publishes no command.

Parameters: `robot`, the expected state `rate`, the `layout` as JSON, `cameras`, and any `policy`.
"""

import sys
import time
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from arm_core.policy.policy_file import load_policy
from arm_core.policy.start_ranges import StartRange, start_problem
from arm_core.rollouts.variation import Variation
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.camera_parameters import read_cameras
from arm_sim_bridge.ros.contact_messages import watch_contact
from arm_sim_bridge.ros.graph import controllers, graph_problems
from arm_sim_bridge.ros.messages import nanoseconds
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_interface, read_start_ranges
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Sensors
from arm_sim_bridge.ros.tracker_meters import TrackerMeters
from arm_sim_bridge.safety.camera_check import camera_mismatches, describe_camera
from arm_sim_bridge.safety.profile_check import (
    CONTROLLER_REPORT,
    EFFORT_INTERFACE,
    ProfileCheck,
    controller_parameters,
)
from arm_sim_bridge.safety.tracker_check import describe_training, tracker_mismatches

POLL_SECONDS = 0.05
FIND_SECONDS = 8.0
LISTEN_SECONDS = 2.0
ANSWER_SECONDS = 2.0
TRIES = 2  # DDS can lose the answer to a client that it has only just found.
EVERY_STATE_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


class CheckNode:
    def __init__(
        self, node: Node, executor: SingleThreadedExecutor, interface: ArmInterface
    ) -> None:
        self._node = node
        self._executor = executor
        self._interface = interface
        self._robot = interface.robot
        self._check = ProfileCheck(interface.robot)
        self._sensors = Sensors(node, interface, True, read_cameras(node, interface.layout))
        self._trackers = TrackerMeters(node, interface)
        self._stamps: list[int] = []
        self._joint_names: list[str] = []
        self._clock_offset = 0.0  # s by which the states' clock is ahead of this machine's
        topic = self._robot.state_topic
        node.create_subscription(JointState, topic, self._on_state, EVERY_STATE_QOS)
        self._contact = watch_contact(node, self._robot)
        self._controller_reports: list[dict[str, str]] = []
        # ros2_control reports on the global topic, and the stand-in in its namespace.
        is_simulated = node.get_namespace().startswith("/sim/")
        topic = names.DIAGNOSTICS if is_simulated else f"/{names.DIAGNOSTICS}"
        node.create_subscription(DiagnosticArray, topic, self._on_diagnostics, EVERY_STATE_QOS)

    def run(self, stop: StopRequest, expected_hz: float) -> ProfileCheck:
        check = self._check
        self._listen(stop)
        check.note(graph_problems(self._node, self._robot, own_publishers=0))
        check.facts["joints"] = ", ".join(self._joint_names) or "none heard"
        check.check_rate(self._stamps, expected_hz)
        if self._sensors.stamp >= 0:
            check.facts["clock"] = f"{self._clock_offset:+,.2f} s from this machine's"
            check.check_angles(self._sensors.angles)
        listeners = controllers(self._node, self._robot)
        # Beside the controller, a tool such as `ros2 topic echo` may listen.
        found = [name for name in listeners if name.endswith(f"/{self._robot.controller}")]
        found = found or listeners
        check.facts["controller"] = ", ".join(found) or "none"
        check.check_activity(self._controller_reports)
        for controller in found:
            self._check_controller(controller)
        self._check_gripper()
        for name, quality in self._trackers.qualities().items():
            check.facts[f"pose {name}"] = str(quality)
        for camera in self._sensors.cameras.watches.values():
            check.facts[f"camera {camera.name}"] = describe_camera(camera)
            publishers = self._node.count_publishers(camera.topic)
            check.note(camera_mismatches(camera, self._interface.rate, publishers))
        return check

    def compare_with_training(
        self, variation: Variation | None, ranges: Mapping[str, StartRange]
    ) -> None:
        """After `run`."""
        check = self._check
        interface = self._interface
        if interface.measured_poses:
            check.facts["trained for"] = describe_training(variation)
        for name, quality in self._trackers.qualities().items():
            check.note(tracker_mismatches(name, quality, variation, interface.rate))
        if self._sensors.has_heard_the_scene:
            observation = self._sensors.observation()
            for name, start in ranges.items():
                problem = start_problem({name: start}, interface.layout, observation)
                check.note(filter(None, [problem]))

    def _listen(self, stop: StopRequest) -> None:
        spinner = QuickSpinner(self._node, self._executor)
        deadline = time.monotonic() + FIND_SECONDS
        while not self._has_found_everything() and time.monotonic() < deadline:
            stop.check()
            spinner.spin_once(POLL_SECONDS)
            self._sensors.cameras.poll(time.monotonic())

        deadline = time.monotonic() + LISTEN_SECONDS
        while time.monotonic() < deadline:
            stop.check()
            spinner.spin_once(POLL_SECONDS)
            now = time.monotonic()
            self._trackers.sample(now)
            # The first half is left for the stream to settle.
            if now > deadline - LISTEN_SECONDS / 2:
                self._check.note(self._sensors.problems(now))
                self._check.check_contact(now, self._contact)

    def _has_found_everything(self) -> bool:
        """DDS finds each node separately, and now and then one of them seconds after the rest."""
        has_controller = bool(controllers(self._node, self._robot))
        has_contact = self._contact is None or self._contact.problem(time.monotonic()) is None
        has_arm = bool(self._stamps) and has_controller and has_contact
        return has_arm and self._sensors.has_heard_the_scene and self._has_heard_the_cameras()

    def _has_heard_the_cameras(self) -> bool:
        cameras = self._sensors.cameras
        return all(camera.interval for camera in cameras.watches.values())

    def _check_controller(self, controller: str) -> None:
        client = self._node.create_client(GetParameters, f"{controller}/get_parameters")
        for name, expected in controller_parameters(self._robot).items():
            value = self._ask_parameter(client, name)
            self._check.check_parameter(controller, name, value, expected)
            if value is None:
                break

    def _check_gripper(self) -> None:
        gripper = self._robot.gripper
        if gripper is None:
            return
        client = self._node.create_client(GetParameters, gripper.beside_action("get_parameters"))
        is_askable = gripper.interface == "ParallelGripperCommand" and client.service_is_ready()
        effort_interface = self._ask_parameter(client, EFFORT_INTERFACE) if is_askable else None
        self._check.check_gripper(effort_interface)

    def _ask_parameter(self, client: Any, name: str) -> Any:
        """None if there is no answer, or no such parameter."""
        if not client.wait_for_service(ANSWER_SECONDS):
            return None
        for _ in range(TRIES):
            answer = client.call_async(GetParameters.Request(names=[name]))
            self._executor.spin_until_future_complete(answer, ANSWER_SECONDS)
            if answer.done():
                values = answer.result().values
                return parameter_value_to_python(values[0]) if values else None
        return None

    def _on_state(self, message: JointState) -> None:
        stamp = nanoseconds(message.header.stamp)
        self._stamps.append(stamp)
        self._trackers.set_clock(time.monotonic(), stamp)
        self._joint_names = message.name
        self._clock_offset = (stamp - time.time_ns()) / 1e9

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name.endswith(CONTROLLER_REPORT):
                self._controller_reports.append({pair.key: pair.value for pair in status.values})


def check(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    interface = read_interface(node)
    expected_hz = number_parameter(node, "rate", interface.robot.state_rate)
    path = parameter(node, "policy", "")
    policy = load_policy(path) if path else None
    checker = CheckNode(node, executor, interface)
    result = checker.run(stop, expected_hz)
    if policy:
        checker.compare_with_training(policy.origin.variation, read_start_ranges(node, policy))
    print(result.report(), flush=True)
    if result.problems:
        sys.exit(1)


def main() -> None:
    run_node("check", check)


if __name__ == "__main__":
    main()
