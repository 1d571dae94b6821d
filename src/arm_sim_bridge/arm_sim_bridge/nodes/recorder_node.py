"""Records one arm's takes.

Parameters: the `bag` folder, the name of this session's `file`, `robot`, the `layout` as JSON,
and `cameras`.
"""

import json
import time
from pathlib import Path
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.camera_parameters import read_cameras
from arm_sim_bridge.ros.camera_topics import camera_topic, message_type
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_interface
from arm_sim_bridge.ros.recorded_poses import RecordedPoses
from arm_sim_bridge.ros.tf_topics import TF_STATIC_QOS
from arm_sim_bridge.teleop.bag_writer import BagWriter
from arm_sim_bridge.teleop.reports import Phase, RecorderReport
from arm_sim_bridge.teleop.take_recorder import Message, TakeRecorder

POLL_SECONDS = 0.02
REPORT_SECONDS = 0.2
LINGER_SECONDS = 0.7  # after Ctrl-C, for the teleop node to end the take that is under way
LAST_WORD_SECONDS = 0.05  # for the last report to leave before the process does
DEPTH = 20_000  # messages that may wait while the disk does
PICTURE_DEPTH = 150  # of each camera, as one may take megabytes


class RecorderNode:
    def __init__(self, node: Node, interface: ArmInterface, folder: Path, file: str) -> None:
        self._node = node
        robot = interface.robot
        resolve = node.resolve_topic_name
        states = resolve(robot.state_topic)
        success = resolve(names.SUCCESS)
        self._commands = resolve(names.COMMAND)
        self._marks = resolve(names.MARKS)

        self._poses = RecordedPoses(node, interface)
        joint_topics = {states: JointState}
        if interface.has_gripper:
            joint_topics[resolve(robot.finger_topic)] = JointState
        cameras = map(robot.camera, read_cameras(node, interface.layout))
        self._cameras = {camera_topic(node, camera): message_type(camera) for camera in cameras}
        self._unheard = {*joint_topics, *self._cameras}
        sensed = self._poses.kinds | joint_topics
        # Marks are taken first, so that whatever came before one is taken with it.
        kinds = {self._marks: String, self._commands: JointState, success: Bool} | sensed
        kinds |= self._cameras

        types = {topic: _type_name(kind) for topic, kind in kinds.items()}
        self._bag = BagWriter(folder, types, latched=[self._poses.tf_static], file=file)
        held_topics = {success, *sensed} - {states, self._poses.tf}
        self._takes = TakeRecorder(self._bag, held_topics)
        self._subscriptions: dict[str, Any] = {}
        for topic, kind in kinds.items():
            self._subscribe(topic, kind, ReliabilityPolicy.RELIABLE)
        self._teleop = node.create_subscription(String, names.TELEOP_STATE, _ignore, 1)
        self._reports = node.create_publisher(String, names.RECORDER_STATE, 1)
        self._reported_at = 0.0

    def serve(self, stop: StopRequest) -> None:
        while not stop.requested:
            self._poll()
        self._take_waiting()
        was_busy = self._takes.is_busy
        deadline = time.monotonic() + LINGER_SECONDS
        while self._takes.is_busy and time.monotonic() < deadline:
            self._poll()
        self._takes.close()
        if was_busy:
            self._report()
            time.sleep(LAST_WORD_SECONDS)

    def _poll(self) -> None:
        time.sleep(POLL_SECONDS)
        saved_size = self._takes.saved_size
        taken_until = time.time_ns()
        self._take_waiting()
        self._pause_if_stopped()
        self._takes.tend(taken_until)
        has_saved = self._takes.saved_size != saved_size
        if has_saved or time.monotonic() - self._reported_at > REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._match_publishers()
            self._report()

    def _subscribe(self, topic: str, kind: type, reliability: ReliabilityPolicy) -> None:
        depth = PICTURE_DEPTH if topic in self._cameras else DEPTH
        qos = QoSProfile(depth=depth, reliability=reliability)
        if topic == self._poses.tf_static:
            qos = TF_STATIC_QOS
        elif topic == self._poses.tf:
            # Among its many publishers, a best-effort one may appear at any time.
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscriptions[topic] = self._node.create_subscription(
            kind, topic, _ignore, qos, event_callbacks=quiet, raw=True
        )

    def _match_publishers(self) -> None:
        """Only a reliable subscription is sure of the first messages. Some drivers refuse it."""
        for topic, subscription in list(self._subscriptions.items()):
            publishers = self._node.get_publishers_info_by_topic(topic)
            offered = [publisher.qos_profile.reliability for publisher in publishers]
            is_reliable = subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            is_latched = topic == self._poses.tf_static
            if is_reliable and not is_latched and ReliabilityPolicy.BEST_EFFORT in offered:
                self._take_waiting()
                self._node.destroy_subscription(subscription)
                self._subscribe(topic, subscription.msg_type, ReliabilityPolicy.BEST_EFFORT)

    def _take_waiting(self) -> None:
        waiting = []
        for topic in self._subscriptions:
            messages = self._waiting_on(topic)
            self._poses.take(topic, [message.raw for message in messages])
            if topic != self._poses.tf or self._poses.needs_tf:
                waiting += messages

        for message in sorted(waiting, key=lambda message: message.received):
            self._unheard.discard(message.topic)
            if message.topic == self._marks:
                self._takes.take_mark(message, deserialize_message(message.raw, String).data)
            else:
                self._takes.take(message)

    def _waiting_on(self, topic: str) -> list[Message]:
        subscription = self._subscriptions[topic]
        messages: list[Message] = []
        while True:
            taken = subscription.handle.take_message(subscription.msg_type, True)
            if not taken:
                return messages
            raw, info = taken
            received = info["received_timestamp"] or time.time_ns()
            messages.append(Message(topic, received, raw, self._poses.subject(topic, raw)))

    def _pause_if_stopped(self) -> None:
        taken = self._teleop.handle.take_message(String, False)
        if taken:
            message, _ = taken
            teleop = json.loads(message.data)
            if teleop["phase"] == Phase.STOPPED:
                self._takes.pause(teleop["take"])

    def _report(self) -> None:
        is_connected = all(
            self._subscriptions[topic].get_publisher_count() > 0
            for topic in (self._commands, self._marks)
        )
        report = RecorderReport(
            ready=is_connected and not self._unheard and self._poses.is_ready(),
            marks=self._takes.saved_marks,
            saved_take=self._takes.saved_take,
            ended_at=self._takes.saved_size,
        )
        self._reports.publish(String(data=report.to_json()))


def _type_name(kind: type) -> str:
    package, _, _ = kind.__module__.partition(".")
    return f"{package}/msg/{kind.__name__}"


def _ignore(_: object) -> None:
    """A subscription must have a callback, though this node takes its messages itself."""


def record(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    folder = Path(parameter(node, "bag", ""))
    interface = read_interface(node)
    try:
        RecorderNode(node, interface, folder, parameter(node, "file", "")).serve(stop)
    except OSError as error:
        raise TrgailError(
            f"{folder}: cannot be written ({error.strerror}). The takes that were kept still "
            "load. Check the disk, and record more."
        ) from error


def main() -> None:
    run_node("recorder", record)


if __name__ == "__main__":
    main()
