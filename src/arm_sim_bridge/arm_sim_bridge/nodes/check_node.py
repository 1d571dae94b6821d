"""Listens to an arm and reports what does not match its profile. It publishes no command.

Parameters: `robot`, the expected state `rate`, and the `layout` as JSON.
"""

import sys
import time
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from arm_core.robot.limits import Limiter
from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import Layout
from arm_core.support.errors import printable
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.graph import controllers, graph_problems
from arm_sim_bridge.ros.messages import nanoseconds
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Senses

TRIES = 2  # DDS can lose the answer to a client that it has only just found
FIND_SECONDS, LISTEN_SECONDS, ANSWER_SECONDS = 8.0, 2.0, 2.0
RATE_TOLERANCE = 0.2
STREAMING = "interpolate_from_desired_state"


class Check:
    def __init__(
        self, node: Node, executor: SingleThreadedExecutor, interface: ArmInterface
    ) -> None:
        self._node, self._executor, self._robot = node, executor, interface.robot
        self._senses = Senses(node, interface, self._robot.safety)
        self._stamps, self._names = list[int](), list[str]()
        every = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.create_subscription(JointState, self._robot.state_topic, self._count, every)
        self.facts, self.problems = dict[str, str](), dict[str, None]()

    def listen(self, stop: StopRequest) -> None:
        spinner, deadline = (
            QuickSpinner(self._node, self._executor),
            time.monotonic() + FIND_SECONDS,
        )
        while not (self._stamps or stop.requested) and time.monotonic() < deadline:
            spinner.spin_once(0.05)
        began = time.monotonic()
        while (now := time.monotonic()) < began + LISTEN_SECONDS and not stop.requested:
            spinner.spin_once(0.05)
            if now > began + LISTEN_SECONDS / 2:  # by when slower topics have been found too
                self._note(*self._senses.problems(now))
        self._note(*graph_problems(self._node, self._robot, own_publishers=0))

    def judge_joints(self, rate: float) -> None:
        robot, angles = self._robot, self._senses.joints.angles
        self.facts["joints"] = ", ".join(self._names) or "none heard"
        if len(set(self._stamps)) > 1:
            found = 1e9 / float(np.median(np.diff(np.unique(self._stamps))))
            self.facts["rate"] = f"{found:,.0f} Hz"
            if abs(found / rate - 1) > RATE_TOLERANCE:
                self._note(f"states come at {found:,.0f} Hz, and state_rate is {rate:,.0f}")
        if self._senses.joints.stamp >= 0:
            self.facts["angles"] = " ".join(f"{angle:.3f}" for angle in angles)
            for joint, angle in zip(robot.joints, angles, strict=True):
                if not joint.limits[0] <= angle <= joint.limits[1]:
                    self._note(f"{joint.name} is at {angle:.3f} rad, outside {joint.limits}")
            if distance := Limiter(robot, 1).outside(angles):
                self._note(f"the hand is {distance:.3f} m outside the workspace")

    def judge_controller(self) -> None:
        found = controllers(self._node, self._robot)
        self.facts["controller"] = ", ".join(found) or "none"
        for controller in found:
            client = self._node.create_client(GetParameters, f"{controller}/get_parameters")
            for name, expected in _expected_parameters(self._robot).items():
                if (value := self._parameter(client, name)) != expected:
                    self._note(f"{controller} has {name} {value}, not {expected}")
                if value is None:
                    break

    def _parameter(self, client: Any, name: str) -> Any:
        if not client.wait_for_service(ANSWER_SECONDS):
            return None
        for _ in range(TRIES):
            answer = client.call_async(GetParameters.Request(names=[name]))
            self._executor.spin_until_future_complete(answer, ANSWER_SECONDS)
            if answer.done():
                return next(map(parameter_value_to_python, answer.result().values), None)
        return None

    def _count(self, message: JointState) -> None:
        self._stamps.append(nanoseconds(message.header.stamp))
        self._names = message.name

    def _note(self, *problems: str) -> None:
        self.problems |= dict.fromkeys(problems)


def _expected_parameters(robot: RobotProfile) -> dict[str, object]:
    gains = {
        f"gains.{joint.name}.{name}": gain
        for joint in robot.joints
        for name, gain in zip("pd", joint.gains or (), strict=False)
    }
    return {STREAMING: True, **gains}


def check(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    robot = load_robot(node.declare_parameter("robot", "").value)
    layout = Layout.from_json(node.declare_parameter("layout", "").value)
    checking = Check(node, executor, ArmInterface(layout, robot))
    checking.listen(stop)
    stop.check()
    checking.judge_joints(number_parameter(node, "rate", robot.state_rate))
    checking.judge_controller()
    lines = [f"{name:11} {fact}" for name, fact in checking.facts.items()]
    lines += [f"MISMATCH    {problem}" for problem in list(checking.problems)[:20]]
    print(*map(printable, lines), sep="\n", flush=True)
    if checking.problems:
        sys.exit(1)
    print("Everything matches the profile.", flush=True)


def main() -> None:
    run_node("check", check)


if __name__ == "__main__":
    main()
