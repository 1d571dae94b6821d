"""The topics on which a person steers the hand, from any device."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, Twist
from rclpy.node import Node
from sensor_msgs.msg import Joy
from std_msgs.msg import Float64

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.teleop.hand_input import HandInput
from arm_sim_bridge.teleop.takeover import Takeover


class TeleopTopics:
    def __init__(
        self,
        node: Node,
        interface: ArmInterface,
        receiver: HandInput | Takeover,
        on_buttons: Callable[[set[int]], None] = lambda _: None,
    ) -> None:
        """`on_buttons` is given those of the gamepad that have just gone down."""
        self._base_frame = interface.robot.base_frame
        self._receiver = receiver
        self._on_buttons = on_buttons
        node.create_subscription(PointStamped, names.TARGET, self._on_target, LATEST_QOS)
        node.create_subscription(PoseStamped, names.TARGET_POSE, self._on_target_pose, LATEST_QOS)
        node.create_subscription(Twist, names.TWIST, self._on_twist, LATEST_QOS)
        node.create_subscription(Joy, names.JOY, self._on_joy, LATEST_QOS)
        if interface.has_gripper:
            node.create_subscription(Float64, names.GRIP, self._on_gripper, 10)

    def _on_target(self, message: PointStamped) -> None:
        if self._is_in_base_frame(message):
            self._receiver.go_to(time.monotonic(), _vector(message.point))

    def _on_target_pose(self, message: PoseStamped) -> None:
        if self._is_in_base_frame(message):
            turn = message.pose.orientation
            quaternion = np.array([turn.w, turn.x, turn.y, turn.z])
            self._receiver.go_to(time.monotonic(), _vector(message.pose.position), quaternion)

    def _is_in_base_frame(self, message: PointStamped | PoseStamped) -> bool:
        return message.header.frame_id in ("", self._base_frame)

    def _on_twist(self, message: Twist) -> None:
        self._receiver.steer(time.monotonic(), _vector(message.linear), _vector(message.angular))

    def _on_joy(self, message: Joy) -> None:
        pressed = self._receiver.use_gamepad(time.monotonic(), message.axes, message.buttons)
        self._on_buttons(pressed)

    def _on_gripper(self, message: Float64) -> None:
        self._receiver.grip(time.monotonic(), message.data)


def _vector(message: Any) -> Array:
    return np.array([message.x, message.y, message.z])
