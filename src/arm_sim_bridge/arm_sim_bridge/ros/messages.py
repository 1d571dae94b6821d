"""Read and write the messages of one arm in real time."""

import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.arm_interface import joint_indices
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

# A best-effort subscription hears reliable and best-effort publishers alike.
LATEST_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
COMMAND_QOS = QoSProfile(depth=1)


def doubles(values: Array) -> "array.array[float]":
    """rclpy takes this at once, and checks a list value by value."""
    return array.array("d", values.astype(np.float64).tobytes())


def nanoseconds(time: Any) -> int:
    return time.sec * 1_000_000_000 + time.nanosec


def set_time(time: Any, value: int) -> None:
    time.sec, time.nanosec = divmod(value, 1_000_000_000)


class JointPicker:
    """Takes some joints' values from messages that name them in any order, among others."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self._wanted, self._names, self._indices = wanted, list[str](), list[int]()

    def pick(self, message: JointState, field: str) -> Array:
        if message.name != self._names or not self._indices:
            self._indices, self._names = joint_indices(message.name, self._wanted), message.name
        values = getattr(message, field)
        if len(values) != len(self._names):
            raise InputError(f"has {len(values)} values of {field} for {len(self._names)} joints")
        picked = np.frombuffer(values)[self._indices]
        if not np.isfinite(picked).all():
            raise InputError(
                f"holds NaN in the {field} of {self._wanted[int(np.isfinite(picked).argmin())]}"
            )
        return picked


class Controller:
    """Sends to a trajectory controller and to the gripper."""

    def __init__(self, node: Node, robot: RobotProfile) -> None:
        self.publisher = node.create_publisher(JointTrajectory, robot.command_topic, COMMAND_QOS)
        self._gripper = node.create_publisher(Float64, names.GRIPPER_COMMAND, COMMAND_QOS)
        # A stamp of zero means now, whatever the clocks say.
        self._message = JointTrajectory(
            joint_names=robot.joint_names, points=[JointTrajectoryPoint()]
        )

    def move(self, target: Array, seconds: float) -> None:
        point = self._message.points[0]
        point.positions = doubles(target)
        set_time(point.time_from_start, round(seconds * 1e9))
        self.publisher.publish(self._message)

    def grip(self, value: float) -> None:
        self._gripper.publish(Float64(data=float(np.clip(value, 0, 1))))


class Complaints:
    """Tells the guard of a fault, which holds the arm."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(String, names.GUARD_FAULT, 10)

    def send(self, reason: str) -> None:
        self._publisher.publish(String(data=reason))


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node, self._publisher = (
            node,
            node.create_publisher(DiagnosticArray, names.DIAGNOSTICS, 1),
        )

    def publish(self, text: str, values: Mapping[str, object], warn: bool = False) -> None:
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if warn else DiagnosticStatus.OK,
            name=self._node.get_name(),
            message=text,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
