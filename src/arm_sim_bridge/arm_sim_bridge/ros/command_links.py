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
from arm_core.spaces.layout import GRIPPER
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import COMMAND_QOS, Complaints, Controller, doubles, set_time
from arm_sim_bridge.safety.guard import Mode
from arm_sim_bridge.safety.terminal import say

HEARTBEAT_SECONDS = 0.05
GUARD_SILENCE = 0.5


class Link:
    """Each command is also published with the stamp of the state that it answers."""

    mode, reason = Mode.READY, ""

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        self._interface = interface
        self._commands = node.create_publisher(JointState, names.COMMAND, 10)
        self._command = JointState(
            name=[*interface.layout.joints, *[GRIPPER] * interface.has_gripper]
        )
        self._command.header.frame_id = f"{node.get_name()}_{secrets.token_hex(4)}"

    def send(self, stamp: int, joints: Array, gripper: Array | None, angles: Array) -> None:
        values = doubles(joints if gripper is None else np.append(joints, gripper))
        field = "position" if self._interface.robot.takes_positions else "effort"
        setattr(self._command, field, values)
        set_time(self._command.header.stamp, stamp)
        self._commands.publish(self._command)

    @property
    def obstacle(self) -> str | None:
        """Why an episode cannot begin yet."""
        return None

    def tend(self, now: float, problem: str | None) -> None:
        """Call many times a second."""

    def request(self, service: str) -> None:
        """Ask the guard to arm, to stop or to go to the start pose."""

    def rest(self) -> None:
        """No more commands follow for now."""


class SimLink(Link):
    def __init__(self, node: Node, interface: ArmInterface) -> None:
        super().__init__(node, interface)
        robot = interface.robot
        self._target: Array | None = None
        assert interface.layout.rate
        self._period = 1 / interface.layout.rate
        if robot.takes_positions:
            self._controller, self._limiter = Controller(node, robot), Limiter(robot, self._period)
            self._publisher = self._controller.publisher
        else:
            self._publisher = node.create_publisher(
                Float64MultiArray, robot.command_topic, COMMAND_QOS
            )

    def send(self, stamp: int, joints: Array, gripper: Array | None, angles: Array) -> None:
        super().send(stamp, joints, gripper, angles)
        if not self._interface.robot.takes_positions:
            self._publisher.publish(Float64MultiArray(data=doubles(joints)))
            return
        target = self._limiter.limit(
            joints, angles, angles if self._target is None else self._target
        )
        self._controller.move(target, self._period)
        self._target = target
        if gripper is not None:
            self._controller.grip(float(gripper))

    @property
    def obstacle(self) -> str | None:
        return (
            None if self._publisher.get_subscription_count() else "the simulator is not listening"
        )

    def rest(self) -> None:
        self._target = None
        if not self._interface.robot.takes_positions:
            self._publisher.publish(
                Float64MultiArray(data=doubles(np.zeros(self._interface.joints)))
            )


class GuardLink(Link):
    mode, reason = Mode.DISARMED, "the guard is silent"
    _obstacle = reason

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        super().__init__(node, interface)
        self._complaints, self._sent, self._heard = Complaints(node), -math.inf, math.inf
        self._heartbeat = JointState()
        self._heartbeat.header.frame_id = self._command.header.frame_id
        self._clients = {
            n: node.create_client(Trigger, n) for n in (names.ARM, names.STOP, names.HOME)
        }
        node.create_subscription(DiagnosticStatus, names.GUARD_STATE, self._on_state, 1)

    def send(self, stamp: int, joints: Array, gripper: Array | None, angles: Array) -> None:
        super().send(stamp, joints, gripper, angles)
        self._sent = time.monotonic()

    def tend(self, now: float, problem: str | None) -> None:
        if now - self._heard > GUARD_SILENCE:
            self.mode, self.reason, self._obstacle = (
                Mode.DISARMED,
                GuardLink.reason,
                GuardLink.reason,
            )
        if now - self._sent > HEARTBEAT_SECONDS:
            self._sent = now
            if problem:  # and no sign of life, so that the guard cannot be armed even if it is lost
                self._complaints.send(problem)
            else:
                self._commands.publish(self._heartbeat)

    @property
    def obstacle(self) -> str | None:
        found = self._clients[names.ARM].service_is_ready()
        return self._obstacle or (None if found else GuardLink.reason)

    def complain(self, problem: str) -> None:
        self._complaints.send(problem)

    def request(self, service: str) -> None:
        # A request that waited for a guard to come could arm it long after it was meant.
        if self._clients[service].service_is_ready():
            self._clients[service].call_async(Trigger.Request()).add_done_callback(_tell_refusal)
        elif service == names.ARM:
            say("Not armed: the guard is not running.")

    def _on_state(self, status: DiagnosticStatus) -> None:
        self.mode, self.reason, self._heard = Mode(status.name), status.message, time.monotonic()
        self._obstacle = status.values[0].value


def _tell_refusal(answer: Any) -> None:
    if not answer.result().success:
        say(f"Not armed: {answer.result().message}.")
