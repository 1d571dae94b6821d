"""The browser page's node.

Parameters: `job` (teleop, run or train), `host`, `port`, `robot`, the `layout` as JSON, `task`,
`guarded`, `press`, `cameras`, `learned_success`, and for teleop the `bag`.
"""

import gc
import json
import math
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Empty, String

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support import topic_names as names
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros import batch_topics
from arm_sim_bridge.ros.camera_parameters import read_cameras
from arm_sim_bridge.ros.camera_sensors import CameraSensors
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_interface, read_optional_task
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import SIM_TIMEOUT, Sensors
from arm_sim_bridge.safety.guard import Mode, heartbeat_seconds
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.sim.drawing import scene_of
from trgail_ros.nodes.page_controls import PageControls
from trgail_ros.page import job_news
from trgail_ros.page.camera_view import CameraView
from trgail_ros.page.goals import goal_of
from trgail_ros.page.listening import listen
from trgail_ros.page.reports import Reports
from trgail_ros.page.server import PageServer
from trgail_ros.page.takes import KeptTakes
from trgail_ros.page.view import SceneView

LOOK_SECONDS = 1 / 30  # between two looks at the topics, so that every picture has a new state
STALE_SECONDS = 0.5  # for which the joint states of one arm may be silent


class PageNode:
    def __init__(
        self,
        node: Node,
        interface: ArmInterface,
        view: SceneView,
        takes: KeptTakes | None,
        takes_presses: bool,
    ) -> None:
        self._node = node
        self._interface = interface
        self._view = view
        self._takes = takes
        # The page draws whatever it hears. It is for the commander to doubt it.
        self._sensors = Sensors(node, interface, guarded=False)
        # A camera that fails is shown grey, and does not hide the arm.
        sizes = read_cameras(node, interface.layout)
        self._cameras = CameraSensors(node, interface.robot, sizes, least_patience=STALE_SECONDS)
        self.camera_view = CameraView(list(sizes), takes)
        self._reports = Reports()
        self._controls = PageControls(node, self._reports, takes, takes_presses)
        self._shown_stamp = self._sensors.stamp
        self._live_until = -math.inf

        self._heartbeats = node.create_publisher(Empty, names.PAGE_HEARTBEAT, LATEST_QOS)
        for kind, topic, callback in (
            (String, names.TELEOP_STATE, partial(self._on_json, "teleop")),
            (String, names.TAKEOVER_STATE, partial(self._on_json, "takeover")),
            (String, names.RECORDER_STATE, partial(self._on_json, "recorder")),
            (String, names.EPISODE_STATE, partial(self._on_json, "episodes")),
            (DiagnosticStatus, names.GUARD_STATE, self._on_guard),
            (DiagnosticArray, names.DIAGNOSTICS, self._on_diagnostics),
            (Bool, names.SUCCESS, self._on_success),
            (JointState, batch_topics.STATE, self._on_batch),
        ):
            node.create_subscription(kind, topic, callback, LATEST_QOS)

    def serve(
        self, server: PageServer, executor: SingleThreadedExecutor, stop: StopRequest
    ) -> None:
        spinner = QuickSpinner(self._node, executor, LOOK_SECONDS)
        patience = min(LOOK_SECONDS, heartbeat_seconds(self._interface.robot.safety))
        due = 0.0
        while not stop.requested:
            # This loop passes on Stop, so the guard hears the page only while Stop works.
            self._heartbeats.publish(Empty())
            received = server.receive(min(patience, max(due - time.monotonic(), 0)))
            if received:
                self._controls.take(received)
            self._controls.watch_pages()
            if time.monotonic() >= due:
                due = time.monotonic() + LOOK_SECONDS
                spinner.spin_once(0)
                server.show(self._frame())
        spinner.take(0)
        server.show(self._frame())

    def _frame(self) -> dict[str, Any]:
        now = time.monotonic()
        frame: dict[str, Any] = self._reports.latest | {"stale": self._reports.stale(now)}
        if self._controls.refusal:
            frame["refusal"] = self._controls.refusal
        if self._takes:
            frame["takes"] = self._takes.rows(frame.get("recorder", {}).get("ended_at", 0))

        self._cameras.poll(now)
        self.camera_view.show(self._cameras.sound_messages(self._sensors.stamp))
        problems = self._sensors.problems(now)
        if not problems and self._sensors.stamp != self._shown_stamp:
            self._shown_stamp = self._sensors.stamp
            self._view.show(self._sensors.observation(), self._sensors.orientations)
            self._live_until = now + STALE_SECONDS
        frame["has_shown_arm"] = self._live_until > -math.inf
        if now > self._live_until:
            frame["problem"] = problems[0] if problems else "the arm's states have stopped"
        return frame

    def _on_json(self, name: str, message: String) -> None:
        with suppress(ValueError):
            self._reports.hear(time.monotonic(), name, json.loads(message.data))

    def _on_status(self, name: str, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        report = values | {"name": status.name, "message": status.message}
        self._reports.hear(time.monotonic(), name, report)

    def _on_guard(self, status: DiagnosticStatus) -> None:
        self._on_status("guard", status)
        if status.name == Mode.DISARMED:
            self._controls.arming.hear_disarmed(time.monotonic())

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name in ("policy", "learner"):
                self._on_status(status.name, status)

    def _on_success(self, message: Bool) -> None:
        self._reports.hear(time.monotonic(), "success", message.data)

    def _on_batch(self, message: JointState) -> None:
        row = np.frombuffer(message.position)[: self._interface.layout.obs_dim]
        if np.isfinite(row).all():
            self._view.show(row, {})
            self._live_until = time.monotonic() + SIM_TIMEOUT


def show(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    host = parameter(node, "host", "127.0.0.1")
    listener = listen(host, parameter(node, "port", 0))
    interface = read_interface(node)
    task = read_optional_task(node)
    takes_presses = parameter(node, "press", False)
    bag = parameter(node, "bag", "")
    takes = KeptTakes(Path(bag), parameter(node, "file", "")) if bag else None
    with closing(SceneView(scene_of(task, interface), takes)) as view:
        description = view.description() | {
            "job": parameter(node, "job", ""),
            "task": Path(task.name).stem if task else "",
            "goal": goal_of(task) if task else "",
            "guarded": parameter(node, "guarded", False),
            "simulated": node.get_namespace().startswith("/sim/"),
            "press": takes_presses,
            "learned_success": parameter(node, "learned_success", False),
            "cameras": list(read_cameras(node, interface.layout)),
            "gripper": interface.has_gripper,
            "rate": interface.rate,
            "horizon": task.horizon if task else None,
        }
        page = PageNode(node, interface, view, takes, takes_presses)
        server = PageServer(listener, description, view, page.camera_view)
        # After #, the key reaches no log and no other site.
        say(f"Open http://{host}:{listener.getsockname()[1]}/#{server.key}")
        gc.freeze()  # Sweeping all that is loaded would delay the heartbeat, and so stop the arm.
        job_news.announce_listening()
        ending = job_news.JobEnding("crashed", "The page's node has failed.")
        try:
            page.serve(server, executor, stop)
            ending = job_news.read_ending()
        finally:
            server.close(ending)


def main() -> None:
    run_node("page", show)


if __name__ == "__main__":
    main()
