"""Listens to an arm and reports what does not match its profile. It publishes no command.

Parameters: `robot`, the expected state `rate`, and the `layout` as JSON.
"""

import sys
import time
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.graph import controllers, graph_problems
from arm_sim_bridge.ros.messages import nanoseconds
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import read_interface
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Sensors
from arm_sim_bridge.safety.profile_check import ProfileCheck, controller_parameters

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
        self._robot = interface.robot
        self._check = ProfileCheck(interface.robot)
        self._sensors = Sensors(node, interface, guarded=True)
        self._stamps: list[int] = []
        self._joint_names: list[str] = []
        self._clock_offset = 0.0  # s by which the states' clock is ahead of this machine's
        topic = self._robot.state_topic
        node.create_subscription(JointState, topic, self._on_state, EVERY_STATE_QOS)

    def run(self, stop: StopRequest, expected_hz: float) -> ProfileCheck:
        check = self._check
        self._listen(stop)
        check.note(graph_problems(self._node, self._robot, own_publishers=0))
        check.facts["joints"] = ", ".join(self._joint_names) or "none heard"
        check.check_rate(self._stamps, expected_hz)
        if self._sensors.stamp >= 0:
            check.facts["clock"] = f"{self._clock_offset:+,.2f} s from this machine's"
            check.check_angles(self._sensors.angles)
        found = controllers(self._node, self._robot)
        check.facts["controller"] = ", ".join(found) or "none"
        for controller in found:
            self._check_controller(controller)
        return check

    def _listen(self, stop: StopRequest) -> None:
        spinner = QuickSpinner(self._node, self._executor)
        deadline = time.monotonic() + FIND_SECONDS
        while not self._has_found_everything() and time.monotonic() < deadline:
            stop.check()
            spinner.spin_once(POLL_SECONDS)

        deadline = time.monotonic() + LISTEN_SECONDS
        while time.monotonic() < deadline:
            stop.check()
            spinner.spin_once(POLL_SECONDS)
            now = time.monotonic()
            # The first half is left for the stream to settle.
            if now > deadline - LISTEN_SECONDS / 2:
                self._check.note(self._sensors.problems(now))

    def _has_found_everything(self) -> bool:
        """DDS finds each node separately, and now and then one of them seconds after the rest."""
        has_controller = bool(controllers(self._node, self._robot))
        return bool(self._stamps) and has_controller and self._sensors.has_heard_the_scene

    def _check_controller(self, controller: str) -> None:
        client = self._node.create_client(GetParameters, f"{controller}/get_parameters")
        for name, expected in controller_parameters(self._robot).items():
            value = self._ask_parameter(client, name)
            if value != expected:
                self._check.note([f"{controller} has {name} {value}, not {expected}"])
            if value is None:
                break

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
        self._joint_names = message.name
        self._clock_offset = (stamp - time.time_ns()) / 1e9


def check(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    interface = read_interface(node)
    expected_hz = number_parameter(node, "rate", interface.robot.state_rate)
    result = CheckNode(node, executor, interface).run(stop, expected_hz)
    print(result.report(), flush=True)
    if result.problems:
        sys.exit(1)


def main() -> None:
    run_node("check", check)


if __name__ == "__main__":
    main()
