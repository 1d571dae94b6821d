"""Where a camera's pictures are published, and a subscription that hears any driver."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from arm_core.robot.cameras import Camera


def camera_topic(node: Node, camera: Camera) -> str:
    """Resolved. A simulated job keeps even an absolute name in its own namespace."""
    is_simulated = node.get_namespace().startswith("/sim/")
    return node.resolve_topic_name(camera.topic.lstrip("/") if is_simulated else camera.topic)


def message_type(camera: Camera) -> type:
    return CompressedImage if camera.is_compressed else Image


class PictureSubscription:
    """Reliable, and best-effort too once a driver offers no more than that.

    A large picture travels in many packets. A best-effort subscription would hear every driver,
    but loses the picture with any one of them.
    """

    def __init__(self, node: Node, camera: Camera, callback: Callable[[Any], None]) -> None:
        self.topic = camera_topic(node, camera)
        self._node = node
        self._type = message_type(camera)
        self._callback = callback
        self._takes_best_effort = False
        self._subscribe(ReliabilityPolicy.RELIABLE)

    def match_drivers(self) -> str | None:
        """Call now and then. Returns why no picture can come, to follow the camera's name."""
        for driver in self._node.get_publishers_info_by_topic(self.topic):
            offered = driver.topic_type.rpartition("/")[2]
            if offered != self._type.__name__:
                return f"carries {offered}, not {self._type.__name__}. Correct the profile"
            is_best_effort = driver.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            if is_best_effort and not self._takes_best_effort:
                self._takes_best_effort = True
                self._subscribe(ReliabilityPolicy.BEST_EFFORT)
        return None

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        qos = QoSProfile(depth=1, reliability=reliability)
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._node.create_subscription(
            self._type, self.topic, self._callback, qos, event_callbacks=quiet
        )
