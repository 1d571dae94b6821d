"""The recorder, as a node that marks takes sees it."""

from rclpy.node import Node
from std_msgs.msg import String

from arm_core.support import topic_names as names
from arm_sim_bridge.teleop.reports import RecorderStatus

LAST_SAVE_SECONDS = 0.8  # for the recorder to confirm a take, when the job is ending
NO_RECORDER = "the recorder has stopped"


class RecorderLink(RecorderStatus):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._marks = node.create_publisher(String, names.MARKS, 100)
        node.create_subscription(String, names.RECORDER_STATE, self._on_report, 1)

    @property
    def is_recording(self) -> bool:
        return self._marks.get_subscription_count() > 0 and super().is_recording

    def mark(self, text: str) -> None:
        self._marks.publish(String(data=text))

    def _on_report(self, message: String) -> None:
        self.hear(message.data)
