"""The guard, through which every command to hardware passes.

Parameters: `robot`, the commander's `rate` in Hz, and whether it works the `gripper`.
"""

import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, String

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.arm_interface import DEFAULT_RATE, LOWEST_RATE
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.contact_messages import watch_contact
from arm_sim_bridge.ros.endless_output import EndlessOutput
from arm_sim_bridge.ros.graph import graph_problems
from arm_sim_bridge.ros.messages import (
    LATEST_QOS,
    ControllerOutput,
    JointPicker,
    StateReader,
    command_names,
    nanoseconds,
)
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_robot
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.requests import Requests
from arm_sim_bridge.safety.driver_description import mock_problem
from arm_sim_bridge.safety.guard import Guard, Mode

POLL_SECONDS = 0.005
REPORT_SECONDS = 0.05
LAST_WORD_SECONDS = 0.1  # for the last messages to leave before the process does
LONGEST_REASON = 200  # characters
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class GuardNode:
    def __init__(
        self, node: Node, robot: RobotProfile, control_hz: float, has_gripper: bool
    ) -> None:
        self._node = node
        self._robot = robot
        controller = ControllerOutput(node, robot)
        grip = controller.grip if has_gripper else None
        state_topic = node.resolve_topic_name(robot.state_topic)
        move = controller.move
        if any(joint.wraps for joint in robot.joints):
            self._endless_output = EndlessOutput(controller.publisher, robot)
            move = self._move_endless_joints
        self._guard = Guard(robot, control_hz, state_topic, move, grip, watch_contact(node, robot))
        self._state = JointState()  # the last that could be read
        self._state_picker = JointPicker(robot.joint_names)
        self._description_problem: str | None = None
        self._state_reader = StateReader(robot)
        self._command_picker = JointPicker(command_names(robot, has_gripper))
        self._commanded_at = 0.0
        self._reported_at = 0.0
        self._reported_mode = Mode.DISARMED

        self._reports = node.create_publisher(DiagnosticStatus, names.GUARD_STATE, 10)
        node.create_subscription(JointState, robot.state_topic, self._on_state, LATEST_QOS)
        node.create_subscription(JointState, names.COMMAND, self._on_command, LATEST_QOS)
        node.create_subscription(String, names.GUARD_FAULT, self._on_fault, 10)
        node.create_subscription(Empty, names.PAGE_HEARTBEAT, self._on_page, LATEST_QOS)
        if robot.mock:
            node.create_subscription(String, "robot_description", self._on_urdf, LATCHED_QOS)
        # Stops are taken first, and cancel the requests that were sent before them.
        self._handlers = {
            names.STOP: self._guard.request_stop,
            names.ARM: self._guard.request_arming,
            names.HOME: self._guard.request_homing,
        }
        self._requests = Requests(node, self._handlers)

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
        spinner = QuickSpinner(self._node, executor)
        try:
            while not stop.requested:
                commanded_before = self._commanded_at
                spinner.take(POLL_SECONDS)
                now = time.monotonic()
                self._guard.advance(now)
                if commanded_before == self._commanded_at and now - commanded_before < POLL_SECONDS:
                    continue  # The next command is about to come, and chores would delay it.
                self._answer_requests()
                spinner.serve()
                self._report_if_due()
        finally:
            self._guard.stop(time.monotonic(), "the guard is shutting down")
            self._report(time.monotonic())
            time.sleep(LAST_WORD_SECONDS)

    def _on_state(self, message: JointState) -> None:
        now = time.monotonic()
        try:
            reading = self._state_reader.read(message)
        except InputError as error:
            self._guard.reject_state(now, str(error))
        else:
            self._state = message
            self._guard.take_state(now, reading)

    def _move_endless_joints(self, target: Array, seconds: float) -> None:
        reported = self._state_picker.pick(self._state, "position")
        self._endless_output.move(reported, self._guard.desired(time.monotonic()), target, seconds)

    def _on_urdf(self, message: String) -> None:
        self._description_problem = mock_problem(message.data)

    def _on_command(self, message: JointState) -> None:
        now = time.monotonic()
        self._commanded_at = now
        self._guard.hear_commander(now, message.header.frame_id)
        if not message.name:
            return  # It is only a heartbeat.
        try:
            values = self._command_picker.pick(message, "position")
        except InputError as error:
            self._guard.fault(now, f"a command {error}")
            return
        joints = len(self._robot.joints)
        gripper = float(values[joints]) if len(values) > joints else None
        self._guard.command(now, nanoseconds(message.header.stamp), values[:joints], gripper)

    def _on_fault(self, message: String) -> None:
        self._guard.fault(time.monotonic(), message.data[:LONGEST_REASON] or "a fault was reported")

    def _on_page(self, _: Empty) -> None:
        self._guard.hear_page(time.monotonic())

    def _answer_requests(self) -> None:
        for request in self._requests.waiting():
            refusal = self._handlers[request.name](time.monotonic(), request.age)
            request.answer(refusal, self._guard.mode.value)

    def _report_if_due(self) -> None:
        now = time.monotonic()
        if now - self._reported_at > REPORT_SECONDS or self._guard.mode != self._reported_mode:
            for problem in graph_problems(self._node, self._robot, own_publishers=1):
                self._guard.fault(now, problem)
            if self._description_problem:
                self._guard.fault(now, self._description_problem)
            self._report(now)

    def _report(self, now: float) -> None:
        mode = self._guard.mode
        level = DiagnosticStatus.WARN if mode == Mode.DISARMED else DiagnosticStatus.OK
        status = DiagnosticStatus(level=level, name=mode.value, message=self._guard.reason)
        status.values = [KeyValue(key="obstacle", value=self._guard.obstacle(now) or "")]
        self._reports.publish(status)
        self._reported_at = now
        self._reported_mode = mode


def keep_guard(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    robot = read_robot(node)
    rate = number_parameter(node, "rate", DEFAULT_RATE)
    if not robot.takes_positions:
        name = parameter(node, "robot", "")
        raise InputError(f"{name}: takes torques. The guard sends only position targets.")
    if not LOWEST_RATE <= rate <= robot.state_rate:
        raise InputError(f"The rate is {rate:g} Hz. Use {LOWEST_RATE:g} to {robot.state_rate:g}.")
    GuardNode(node, robot, rate, parameter(node, "gripper", False)).serve(executor, stop)


def main() -> None:
    run_node("guard", keep_guard)


if __name__ == "__main__":
    main()
