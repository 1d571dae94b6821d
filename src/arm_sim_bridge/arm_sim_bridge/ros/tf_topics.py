"""Subscribe to TF. Its messages stay serialised, for `arm_core.transforms` to read in batches."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from arm_core.support import topic_names as names
from arm_core.transforms.sources import has_tf2_msgs

TF_QOS = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
TF_STATIC_QOS = QoSProfile(depth=500, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def tf_message_type() -> type | None:
    """None where tf2_msgs is absent."""
    if not has_tf2_msgs():
        return None
    from tf2_msgs.msg import TFMessage

    return TFMessage


class TfSubscriptions:
    """They are on a node of their own, which no executor spins, so a flood wakes nobody."""

    def __init__(self, node: Node, message_type: type) -> None:
        self._node = Node(
            f"{node.get_name()}_tf",
            namespace=node.get_namespace(),
            context=node.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._subscriptions: dict[bool, Any] = {}
        for topic, qos in ((names.TF, TF_QOS), (names.TF_STATIC, TF_STATIC_QOS)):
            self._subscriptions[topic == names.TF_STATIC] = self._node.create_subscription(
                message_type, node.resolve_topic_name(topic), lambda _: None, qos, raw=True
            )

    def take(self, is_static: bool) -> list[bytes]:
        """The messages that wait on one of the two topics."""
        subscription = self._subscriptions[is_static]
        messages = []
        for _ in range(subscription.qos_profile.depth):
            taken = subscription.handle.take_message(subscription.msg_type, True)
            if not taken:
                break
            messages.append(taken[0])
        return messages

    def close(self) -> None:
        self._node.destroy_node()
