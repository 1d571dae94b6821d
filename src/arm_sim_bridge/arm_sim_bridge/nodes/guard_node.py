"""The guard, through which every command to hardware passes.

Parameters: `robot`, the commander's `rate` in Hz, and whether it works the `gripper`.
"""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import LOWEST_RATE
from arm_core.spaces.layout import GRIPPER
from arm_core.support import topic_names as names
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.graph import graph_problems
from arm_sim_bridge.ros.messages import LATEST_QOS, Controller, JointPicker, nanoseconds
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Joints
from arm_sim_bridge.safety.guard import Guard, Mode

POLL_SECONDS, REPORT_SECONDS = 0.005, 0.05
LAST_WORD_SECONDS = 0.1  # for the hold to leave before the process does


class GuardShell:
    def __init__(self, node: Node, robot: RobotProfile, rate: float, gripper: bool) -> None:
        self._node, self._robot, self._controller = node, robot, Controller(node, robot)
        self._joints = Joints(node, robot, robot.safety, False, self._watch)
        grip = self._controller.grip if gripper else None
        self._guard = Guard(robot, rate, self._joints.watch, self._controller.move, grip)
        self._picker = JointPicker([*robot.joint_names, *[GRIPPER] * gripper])
        self._reports = node.create_publisher(DiagnosticStatus, names.GUARD_STATE, 10)
        self._reported, self._reported_mode, self._commanded = 0.0, Mode.DISARMED, 0.0
        node.create_subscription(JointState, names.COMMAND, self._on_command, LATEST_QOS)
        node.create_subscription(String, names.GUARD_FAULT, self._on_fault, 10)
        self._offer(names.ARM, self._guard.arm)
        self._offer(names.HOME, self._guard.home)
        self._offer(names.STOP, lambda now: self._guard.stop(now, "a stop was asked for"))

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
        spinner = QuickSpinner(self._node, executor, service_seconds=0.01)
        try:
            while not stop.requested:
                commanded = self._commanded
                spinner.take(POLL_SECONDS)
                now = time.monotonic()
                self._watch(now)
                self._guard.advance(now)
                if commanded == self._commanded and now - commanded < POLL_SECONDS:
                    continue  # the next command is about to come, and chores would delay it
                spinner.serve()
                now = time.monotonic()
                if now - self._reported > REPORT_SECONDS or self._guard.mode != self._reported_mode:
                    for problem in graph_problems(self._node, self._robot, own_publishers=1):
                        self._guard.fault(now, problem)
                    self._report(now)
        finally:
            self._guard.stop(time.monotonic(), "the guard is shutting down")
            self._report(time.monotonic())
            time.sleep(LAST_WORD_SECONDS)

    def _watch(self, now: float) -> None:
        self._guard.angles = self._joints.angles
        self._guard.watch(now)

    def _on_command(self, message: JointState) -> None:
        now, joints = time.monotonic(), len(self._robot.joints)
        self._guard.angles = self._joints.angles
        self._commanded = now
        self._guard.hear(now, message.header.frame_id)
        if not message.name:
            return  # only a sign of life
        try:
            values = self._picker.pick(message, "position")
        except InputError as error:
            self._guard.fault(now, f"a command {error}")
            return
        gripper = float(values[joints]) if len(values) > joints else None
        self._guard.command(now, nanoseconds(message.header.stamp) / 1e9, values[:joints], gripper)

    def _on_fault(self, message: String) -> None:
        self._guard.fault(time.monotonic(), message.data[:200])

    def _offer(self, name: str, act: Callable[[float], str | None]) -> None:
        def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            self._watch(now := time.monotonic())
            refusal = act(now)
            response.success, response.message = refusal is None, refusal or self._guard.mode.value
            return response

        self._node.create_service(Trigger, name, answer)

    def _report(self, now: float) -> None:
        mode = self._guard.mode
        level = DiagnosticStatus.WARN if mode == Mode.DISARMED else DiagnosticStatus.OK
        status = DiagnosticStatus(level=level, name=mode.value, message=self._guard.reason)
        status.values = [KeyValue(key="obstacle", value=self._guard.obstacle(now) or "")]
        self._reports.publish(status)
        self._reported, self._reported_mode = now, mode


def keep_guard(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    robot = load_robot(name := node.declare_parameter("robot", "").value)
    rate = number_parameter(node, "rate", 20)
    if not robot.takes_positions:
        raise InputError(f"{name}: takes torques. The guard sends only position targets.")
    if not LOWEST_RATE <= rate <= robot.state_rate:
        raise InputError(f"The rate is {rate:g} Hz. Use {LOWEST_RATE:g} to {robot.state_rate:g}.")
    gripper = node.declare_parameter("gripper", False).value
    GuardShell(node, robot, rate, gripper).serve(executor, stop)


def main() -> None:
    run_node("guard", keep_guard)


if __name__ == "__main__":
    main()
