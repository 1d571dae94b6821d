"""What a commander does about a success node that has learned, and so can be wrong."""

import math
import time

from rclpy.node import Node
from std_msgs.msg import Bool

from arm_core.support import topic_names as names
from arm_sim_bridge.ros.episode_log import EpisodeLog
from arm_sim_bridge.safety.terminal import say

OVERRULE_SECONDS = 2.0  # for which the arm stays where an episode has left it
SILENCE_SECONDS = 2.0


class Overruling:
    """Takes a person's verdict into the log, whose report the success node follows."""

    def __init__(self, node: Node, log: EpisodeLog) -> None:
        self._log = log
        self._heard_at = -math.inf
        node.create_subscription(Bool, names.OVERRULE, self._on_overrule, 10)
        node.create_subscription(Bool, names.SUCCESS, self._on_success, 1)

    def overrule(self, is_success: bool) -> None:
        if self._log.overrule(is_success):
            outcome = "success" if is_success else "failure"
            say(f"Overruled: episode {self._log.episode} is a {outcome}.")
        else:
            say("Not overruled: no episode is under way.")

    def problem(self, now: float) -> str | None:
        """A node that hangs would leave its last verdict standing."""
        return "the success node is silent" if now - self._heard_at > SILENCE_SECONDS else None

    def _on_overrule(self, message: Bool) -> None:
        self.overrule(message.data)

    def _on_success(self, _: Bool) -> None:
        self._heard_at = time.monotonic()
