"""Listen to a task's poses: on their topics, and on TF for as long as one of them needs it."""

import math
import time
from functools import partial

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.transforms.sources import NO_TF2_MSGS, require_tf2_msgs
from arm_sim_bridge.ros.messages import LATEST_QOS, nanoseconds, pose_values
from arm_sim_bridge.ros.tf_topics import TfSubscriptions, tf_message_type
from arm_sim_bridge.safety.live_transforms import LiveTransforms
from arm_sim_bridge.safety.pose_follower import PoseFollower
from arm_sim_bridge.safety.scene_watch import TopicWatch, TrackerWatch
from arm_sim_bridge.safety.terminal import say

TF_POLL_SECONDS = 0.01


class PoseSensors:
    def __init__(self, node: Node, interface: ArmInterface, guarded: bool, timeout: float) -> None:
        """Only the poses of a `guarded` arm are doubted."""
        self.followers: dict[str, PoseFollower] = {}
        self._node = node
        self._is_guarded = guarded
        self._transforms = LiveTransforms(interface.robot.base_frame)
        self._message_type = tf_message_type() if interface.robot.hardware else None
        self._tf: TfSubscriptions | None = None
        self._polled_at = -math.inf

        for name in interface.measured_poses:
            field = interface.layout.field(name)
            topic = node.resolve_topic_name(names.pose(name))
            watch = TopicWatch(topic, timeout)
            if guarded:
                watch = TrackerWatch(topic, timeout, field.symmetry)
            follower = PoseFollower(field, interface.robot, watch, time.monotonic())
            self.followers[name] = follower
            if follower.frame is None:
                on_pose = partial(self._on_pose, follower)
                node.create_subscription(PoseStamped, names.pose(name), on_pose, LATEST_QOS)
            else:
                require_tf2_msgs(interface.robot, [name])

    def set_clock(self, now: float, stamp: int) -> None:
        """A joint state with this stamp, in ns, has just come."""
        self._transforms.clock_offset = stamp - round(now * 1e9)

    def poll(self, now: float) -> None:
        """Bring the poses that need TF up to date. `now` is in seconds of the monotonic clock."""
        if now - self._polled_at < TF_POLL_SECONDS:
            return
        self._polled_at = now
        in_need = [follower for follower in self.followers.values() if follower.needs_tf(now)]
        if not in_need:
            self._stop_listening()
        elif self._message_type is None:
            self._refuse(in_need)
        else:
            self._tf = self._tf or TfSubscriptions(self._node, self._message_type)
            for is_static in (True, False):
                self._transforms.take(now, self._tf.take(is_static), is_static)
            self._follow(now, in_need)

    def _follow(self, now: float, followers: list[PoseFollower]) -> None:
        tree = self._transforms.tree()
        for follower in followers:
            frame = follower.frame
            follower.follow(now, tree, self._transforms.times)
            if follower.frame != frame and self._is_guarded:
                say(f"{follower.topic} is silent, so the frame {follower.frame!r} stands for it.")

    def _refuse(self, followers: list[PoseFollower]) -> None:
        """A silent topic is no reason to install anything, unless there is a TF to look in."""
        has_tf = any(
            self._node.count_publishers(self._node.resolve_topic_name(topic))
            for topic in (names.TF, names.TF_STATIC)
        )
        for follower in followers:
            if has_tf or follower.has_heard_its_topic:
                follower.refuse(NO_TF2_MSGS)

    def _stop_listening(self) -> None:
        if self._tf:
            self._tf.close()
            self._tf = None

    def _on_pose(self, follower: PoseFollower, message: PoseStamped) -> None:
        stamp = nanoseconds(message.header.stamp)
        follower.take_message(
            time.monotonic(), stamp, message.header.frame_id, pose_values(message)
        )
