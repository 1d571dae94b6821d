"""The two ways in which commands reach an arm: straight to our simulator, or through the guard."""

import math
import secrets
import time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from arm_core.robot.limits import Limiter
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import (
    COMMAND_QOS,
    ControllerOutput,
    FaultReporter,
    command_names,
    doubles,
    set_time,
)
from arm_sim_bridge.safety.guard import Mode, heartbeat_seconds
from arm_sim_bridge.safety.terminal import say

GUARD_SILENCE_SECONDS = 0.5
SILENT_GUARD = "the guard is silent"


class Link:
    """Publishes each command on `arm/command`, with the stamp of the state that it answers."""

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        self.mode = Mode.READY
        self.reason = ""  # why it is disarmed
        self._interface = interface
        self._commands = node.create_publisher(JointState, names.COMMAND, 10)
        self._command = JointState(name=command_names(interface.robot, interface.has_gripper))
        self._command.header.frame_id = f"{node.get_name()}_{secrets.token_hex(4)}"

    def send(self, stamp: int, joints: Array, gripper: Array | None, angles: Array) -> None:
        """`joints` are targets in rad or torques in Nm. `angles` are those observed at `stamp`."""
        values = doubles(joints if gripper is None else np.append(joints, gripper))
        if self._interface.robot.takes_positions:
            self._command.position = values
        else:
            self._command.effort = values
        set_time(self._command.header.stamp, stamp)
        self._commands.publish(self._command)

    @property
    def obstacle(self) -> str | None:
        """Why an episode cannot begin yet."""
        return None

    def tend(self, now: float, problem: str | None) -> None:
        """Call many times a second, with what is wrong with the sensors."""

    def request(self, service: str) -> None:
        """Ask the guard to arm, to stop or to go to the start pose."""

    def report_fault(self, problem: str) -> None:
        """Have the guard stop the arm."""

    def rest(self) -> None:
        """No more commands follow for now."""


class SimLink(Link):
    """To our simulator, with the guard's limits applied here."""

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        super().__init__(node, interface)
        robot = interface.robot
        self._target: Array | None = None
        self._period = 1 / interface.rate
        if robot.takes_positions:
            self._controller = ControllerOutput(node, robot)
            self._limiter = Limiter(robot, self._period)
            self._publisher = self._controller.publisher
        else:
            topic = robot.command_topic
            self._publisher = node.create_publisher(Float64MultiArray, topic, COMMAND_QOS)

    def send(self, stamp: int, joints: Array, gripper: Array | None, angles: Array) -> None:
        super().send(stamp, joints, gripper, angles)
        if not self._interface.robot.takes_positions:
            self._send_torques(joints)
            return
        desired = angles if self._target is None else self._target
        self._target = self._limiter.limit(joints, angles, desired)
        self._controller.move(self._target, self._period)
        if gripper is not None:
            self._controller.grip(float(gripper))

    @property
    def obstacle(self) -> str | None:
        if self._publisher.get_subscription_count() == 0:
            return "the simulator is not listening"
        return None

    def rest(self) -> None:
        self._target = None
        if not self._interface.robot.takes_positions:
            self._send_torques(np.zeros(self._interface.joints))

    def _send_torques(self, torques: Array) -> None:
        self._publisher.publish(Float64MultiArray(data=doubles(torques)))


class GuardLink(Link):
    """Through the guard, whose mode it mirrors."""

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        super().__init__(node, interface)
        self._lose_guard()
        self._faults = FaultReporter(node)
        self._sent_at = -math.inf
        self._heard_at = -math.inf
        self._heartbeat_seconds = heartbeat_seconds(interface.robot.safety)
        self._heartbeat = JointState()
        self._heartbeat.header.frame_id = self._command.header.frame_id
        self._clients = {
            name: node.create_client(Trigger, name) for name in (names.ARM, names.STOP, names.HOME)
        }
        node.create_subscription(DiagnosticStatus, names.GUARD_STATE, self._on_state, 1)

    def send(self, stamp: int, joints: Array, gripper: Array | None, angles: Array) -> None:
        super().send(stamp, joints, gripper, angles)
        self._sent_at = time.monotonic()

    def tend(self, now: float, problem: str | None) -> None:
        if now - self._heard_at > GUARD_SILENCE_SECONDS:
            self._lose_guard()
        if now - self._sent_at > self._heartbeat_seconds:
            self._sent_at = now
            if problem:
                # Without a heartbeat the guard cannot be armed, even if this report is lost.
                self.report_fault(problem)
            else:
                self._commands.publish(self._heartbeat)

    @property
    def obstacle(self) -> str | None:
        if self._obstacle:
            return self._obstacle
        return None if self._clients[names.ARM].service_is_ready() else SILENT_GUARD

    def report_fault(self, problem: str) -> None:
        self._faults.send(problem)

    def request(self, service: str) -> None:
        client = self._clients[service]
        if client.service_is_ready():
            answer = client.call_async(Trigger.Request())
            if service == names.ARM:
                answer.add_done_callback(_say_if_refused)
        elif service == names.ARM:
            say("Not armed: the guard is not running.")

    def _lose_guard(self) -> None:
        self.mode = Mode.DISARMED
        self.reason = SILENT_GUARD
        self._obstacle = SILENT_GUARD

    def _on_state(self, status: DiagnosticStatus) -> None:
        self.mode = Mode(status.name)
        self.reason = status.message
        self._obstacle = status.values[0].value
        self._heard_at = time.monotonic()


def _say_if_refused(answer: Any) -> None:
    if not answer.result().success:
        say(f"Not armed: {answer.result().message}.")
