"""Which topics a recorder needs for a task's poses, and whether it has heard enough of them."""

import time
from collections.abc import Hashable

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.transforms.log import frame_name
from arm_core.transforms.sources import default_frame, may_use_tf, named_frame
from arm_sim_bridge.ros.tf_topics import tf_message_type
from arm_sim_bridge.safety.live_transforms import LiveTransforms


class RecordedPoses:
    """/tf is large, so it is recorded only while a pose is not given in the base frame."""

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        robot = interface.robot
        self.tf = node.resolve_topic_name(names.TF)
        self.tf_static = node.resolve_topic_name(names.TF_STATIC)
        self.kinds: dict[str, type] = {}  # by topic
        self._base_frame = frame_name(robot.base_frame)
        self._frames: dict[str, str | None] = {}  # by each pose's topic, the frame that it needs
        self._transforms = LiveTransforms(robot.base_frame)
        self._is_ready = False

        for name in interface.measured_poses:
            topic = node.resolve_topic_name(names.pose(name))
            frame = None
            if robot.hardware and may_use_tf(topic):
                frame = named_frame(robot, name)
                self._frames[topic] = frame or default_frame(robot, name)
                message_type = tf_message_type()
                if message_type:
                    self.kinds |= {self.tf_static: message_type, self.tf: message_type}
            if frame is None:
                self.kinds[topic] = PoseStamped
            self._frames.setdefault(topic, None)

    @property
    def needs_tf(self) -> bool:
        return any(frame != self._base_frame for frame in self._frames.values())

    def is_ready(self) -> bool:
        """Whether a take that begins now could be read. The commander judges the poses."""
        if not self._is_ready:
            tree = self._transforms.tree()
            self._is_ready = all(frame and tree.connects(frame) for frame in self._frames.values())
        return self._is_ready

    def take(self, topic: str, messages: list[bytes]) -> None:
        """What has come on any topic since the last call."""
        if topic not in self.kinds or not messages:
            return
        if topic in self._frames:
            frame = deserialize_message(messages[-1], PoseStamped).header.frame_id
            self._frames[topic] = frame_name(frame)
        elif not self._is_ready:
            self._transforms.take(time.monotonic(), messages, is_static=topic == self.tf_static)

    def subject(self, topic: str, raw: bytes) -> Hashable:
        """A message on /tf_static replaces only an earlier one about the same frames."""
        if topic != self.tf_static:
            return None
        transforms = deserialize_message(raw, self.kinds[topic]).transforms
        return frozenset((each.header.frame_id, each.child_frame_id) for each in transforms)
