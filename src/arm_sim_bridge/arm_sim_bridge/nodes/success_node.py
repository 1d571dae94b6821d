"""Publishes success as a classifier sees it, unless a person has overruled that.

Parameters: `robot`, and the `classifier`'s file.
"""

import json
import time
from contextlib import suppress

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool, String

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.arm_interface import DEFAULT_RATE
from arm_core.success.classifier import SuccessClassifier, load_classifier
from arm_core.support import topic_names as names
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.camera_sensors import CameraSensors
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_robot
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.safety.camera_watch import sizes_of

POLL_SECONDS = 0.05
STEP_SHARE = 0.6  # of a step of the takes, which must lie between two pictures of a streak


class SuccessNode:
    """The commander watches the same cameras, and stops the arm if one of them fails."""

    def __init__(self, node: Node, robot: RobotProfile, classifier: SuccessClassifier) -> None:
        self._classifier = classifier
        self._cameras = CameraSensors(node, robot, sizes_of(classifier.cameras))
        self._least_interval = STEP_SHARE * 1e9 / (classifier.rate or DEFAULT_RATE)
        self._judged_stamps = dict.fromkeys(self._cameras.watches, -1)
        self._episode = 0
        self._verdict: bool | None = None
        self._success = node.create_publisher(Bool, names.SUCCESS, 10)
        node.create_subscription(String, names.EPISODE_STATE, self._on_episode, 1)

    def tend(self) -> None:
        """Call after each message."""
        cameras = self._cameras
        cameras.poll(time.monotonic())
        stamps = {name: camera.stamp for name, camera in cameras.watches.items()}
        gaps = [abs(stamp - self._judged_stamps[name]) for name, stamp in stamps.items()]
        if min(gaps) < self._least_interval or cameras.problems(None):
            return
        self._judged_stamps = stamps
        pictures = {}
        for camera in self._classifier.cameras:
            picture = cameras.picture(camera.name, stamps[camera.name])
            if picture is None:
                return
            pictures[camera.name] = picture[..., : camera.shape[-1]]
        (is_achieved,) = self._classifier.judge(pictures)
        self._success.publish(
            Bool(data=bool(is_achieved if self._verdict is None else self._verdict))
        )

    def _on_episode(self, message: String) -> None:
        with suppress(LookupError, TypeError, ValueError):
            state = json.loads(message.data)
            self._verdict = state["verdict"] if state["running"] else None
            if state["episode"] != self._episode:
                self._episode = state["episode"]
                self._classifier.reset()


def judge(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    classifier = load_classifier(parameter(node, "classifier", ""))
    success = SuccessNode(node, read_robot(node), classifier)
    spinner = QuickSpinner(node, executor)
    while not stop.requested:
        spinner.spin_once(POLL_SECONDS)
        success.tend()


def main() -> None:
    run_node("success", judge)


if __name__ == "__main__":
    main()
