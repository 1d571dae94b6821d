"""Records one arm's topics. Parameters: the `bag` folder, `robot`, and the `layout` as JSON."""

import json
import time
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import Layout
from arm_core.support import topic_names as names
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.teleop.bag_writer import BagWriter

POLL_SECONDS, REPORT_SECONDS = 0.02, 0.2
MARKS_PER_TAKE = 2
DEPTH = 20_000  # messages that may wait while the disk does


class Recorder:
    def __init__(self, node: Node, interface: ArmInterface, folder: Path) -> None:
        self._node, self._bag, robot = node, BagWriter(folder), interface.robot
        sensed = {names.pose(name): PoseStamped for name in interface.measured_poses}
        sensed[robot.state_topic] = JointState
        if interface.has_gripper:
            sensed[robot.finger_topic] = JointState
        kinds = sensed | {names.SUCCESS: Bool, names.COMMAND: JointState, names.MARKS: String}
        self._sensed = list(map(node.resolve_topic_name, sensed))
        self._marks, self._saved_marks = node.resolve_topic_name(names.MARKS), 0
        self._ended_at = 0  # the file's size just after the last take
        self._subscriptions: dict[str, Any] = {}
        for name, kind in kinds.items():
            topic = node.resolve_topic_name(name)
            self._bag.add_topic(topic, f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}")
            self._subscribe(topic, kind, ReliabilityPolicy.RELIABLE)
        self._reports = node.create_publisher(String, names.RECORDER_STATE, 1)

    def serve(self, stop: StopRequest) -> None:
        reported = 0.0
        while not stop.requested:
            time.sleep(POLL_SECONDS)
            self._write_waiting()
            if time.monotonic() - reported > REPORT_SECONDS:
                reported = time.monotonic()
                self._match_publishers()
                self._report()
        self._write_waiting()
        self._bag.close()

    def _subscribe(self, topic: str, kind: type, reliability: ReliabilityPolicy) -> None:
        qos, quiet = (
            QoSProfile(depth=DEPTH, reliability=reliability),
            SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self._subscriptions[topic] = self._node.create_subscription(
            kind, topic, lambda _: None, qos, event_callbacks=quiet, raw=True
        )

    def _match_publishers(self) -> None:
        """Only a reliable subscription is sure of the first messages. Some drivers refuse it."""
        for topic, subscription in list(self._subscriptions.items()):
            offers = (
                i.qos_profile.reliability for i in self._node.get_publishers_info_by_topic(topic)
            )
            reliable = subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            if reliable and ReliabilityPolicy.BEST_EFFORT in offers:
                self._write_waiting()
                self._node.destroy_subscription(subscription)
                self._subscribe(topic, subscription.msg_type, ReliabilityPolicy.BEST_EFFORT)

    def _write_waiting(self) -> None:
        waiting = []
        # Marks are taken first, so that all that they speak of is written with them.
        for topic, subscription in reversed(self._subscriptions.items()):
            while taken := subscription.handle.take_message(subscription.msg_type, True):
                waiting.append((taken[1]["received_timestamp"] or time.time_ns(), topic, taken[0]))
        for received, topic, raw in sorted(waiting, key=lambda message: message[0]):
            self._bag.write(topic, received, raw)
            if topic == self._marks and self._bag.counts[topic] % MARKS_PER_TAKE == 0:
                self._ended_at = self._bag.size
        self._bag.flush(to_disk=self._bag.counts[self._marks] > self._saved_marks)
        self._saved_marks = self._bag.counts[self._marks]

    def _report(self) -> None:
        commands = self._subscriptions[self._node.resolve_topic_name(names.COMMAND)]
        ready = commands.get_publisher_count() > 0 and all(
            self._bag.counts[t] for t in self._sensed
        )
        state = {"ready": ready, "marks": self._saved_marks, "ended_at": self._ended_at}
        self._reports.publish(String(data=json.dumps(state)))


def record(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    folder = Path(node.declare_parameter("bag", "").value)
    robot = load_robot(node.declare_parameter("robot", "").value)
    layout = Layout.from_json(node.declare_parameter("layout", "").value)
    try:
        Recorder(node, ArmInterface(layout, robot), folder).serve(stop)
    except OSError as error:
        raise TrgailError(
            f"{folder}: cannot be written ({error.strerror}). The takes that were saved still "
            "load. Check the disk, and record more into another --out."
        ) from error


def main() -> None:
    run_node("recorder", record)


if __name__ == "__main__":
    main()
