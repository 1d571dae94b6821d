"""Read and write the messages of one arm in real time."""

import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.arm_interface import joint_indices, unwrap
from arm_core.spaces.layout import GRIPPER
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.safety.state_watch import Reading

# A best-effort subscription hears reliable and best-effort publishers alike.
LATEST_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
COMMAND_QOS = QoSProfile(depth=1)


def doubles(values: Array) -> "array.array[float]":
    """For a message's array. rclpy takes this at once, but checks a list value by value."""
    return array.array("d", values.astype(np.float64).tobytes())


def nanoseconds(time: Any) -> int:
    """Of a message's Time or Duration."""
    return time.sec * 1_000_000_000 + time.nanosec


def set_time(time: Any, value: int) -> None:
    """Write nanoseconds into a message's Time or Duration."""
    time.sec, time.nanosec = divmod(value, 1_000_000_000)


def pose_values(message: PoseStamped) -> Array:
    """x, y, z, and then w, x, y, z."""
    point = message.pose.position
    turn = message.pose.orientation
    return np.array([point.x, point.y, point.z, turn.w, turn.x, turn.y, turn.z])


def command_names(robot: RobotProfile, has_gripper: bool) -> list[str]:
    """What a message on `arm/command` gives values for."""
    return [*robot.joint_names, GRIPPER] if has_gripper else list(robot.joint_names)


class JointPicker:
    """Takes some joints' values from messages that name them in any order, among others."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self._wanted = wanted
        self._names: list[str] = []
        self._indices: list[int] = []

    def pick(self, message: JointState, field: str) -> Array:
        """`field` is position, velocity or effort. An `InputError` says what is wrong."""
        if message.name != self._names or not self._indices:
            self._indices = joint_indices(message.name, self._wanted)
            self._names = message.name
        values = getattr(message, field)
        if len(values) != len(self._names):
            raise InputError(f"has {len(values)} values of {field} for {len(self._names)} joints")
        picked = np.frombuffer(values)[self._indices]
        is_finite = np.isfinite(picked)
        if not is_finite.all():
            joint = self._wanted[int(is_finite.argmin())]
            raise InputError(f"holds NaN in the {field} of {joint}")
        return picked


class StateReader:
    """Reads an arm's joint states. An `InputError` says what is wrong with one."""

    def __init__(self, robot: RobotProfile) -> None:
        self._robot = robot
        self._picker = JointPicker(robot.joint_names)

    def read(self, message: JointState) -> Reading:
        angles = self._picker.pick(message, "position")
        # Bytes, because an unmeasured NaN would differ from itself.
        content = angles.tobytes() + message.velocity.tobytes() + message.effort.tobytes()
        return Reading(nanoseconds(message.header.stamp), unwrap(self._robot, angles), content)

    def speeds(self, message: JointState) -> Array:
        return self._picker.pick(message, "velocity")


class ControllerOutput:
    """Sends to a trajectory controller and to the gripper."""

    def __init__(self, node: Node, robot: RobotProfile) -> None:
        self.publisher = node.create_publisher(JointTrajectory, robot.command_topic, COMMAND_QOS)
        self._gripper = node.create_publisher(Float64, names.GRIPPER_COMMAND, COMMAND_QOS)
        # A stamp of zero means now, whatever the clocks say.
        self._message = JointTrajectory(
            joint_names=robot.joint_names, points=[JointTrajectoryPoint()]
        )

    def move(self, target: Array, seconds: float) -> None:
        """Have the arm reach `target` (joints,), in rad, after `seconds`."""
        point = self._message.points[0]
        point.positions = doubles(target)
        set_time(point.time_from_start, round(seconds * 1e9))
        self.publisher.publish(self._message)

    def grip(self, value: float) -> None:
        """0 opens the gripper and 1 closes it."""
        self._gripper.publish(Float64(data=float(np.clip(value, 0, 1))))


class FaultReporter:
    """Tells the guard of a fault, upon which it stops the arm."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(String, names.GUARD_FAULT, 10)

    def send(self, reason: str) -> None:
        self._publisher.publish(String(data=reason))


class Diagnostics:
    """Publishes one node's status on `diagnostics`."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, names.DIAGNOSTICS, 1)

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
