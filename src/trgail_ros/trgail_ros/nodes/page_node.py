"""The browser page's node.

Parameters: `job` (teleop, run or train), `host`, `port`, `robot`, the `layout` as JSON, `task`,
`guarded`, `press`, and for teleop the `bag`.
"""

import json
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PointStamped, Twist
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Empty, Float64, String
from std_srvs.srv import Trigger

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import HAND
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros import batch_topics
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import parameter, read_interface, read_optional_task
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Sensors
from arm_sim_bridge.safety.guard import heartbeat_seconds
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.tasks.bare_arm import pictured
from arm_sim_bridge.teleop.hand_input import LAPSE_SECONDS
from trgail_ros.page.scene import Scene
from trgail_ros.page.server import FRAME_SECONDS, Input, PageServer
from trgail_ros.page.takes import KeptTakes

SERVICES = (
    names.ARM,
    names.STOP,
    names.START,
    names.KEEP,
    names.KEEP_SUCCESS,
    names.KEEP_FAILURE,
    names.DISCARD,
)


class PageNode:
    def __init__(
        self,
        node: Node,
        interface: ArmInterface,
        scene: Scene,
        takes: KeptTakes | None,
        takes_presses: bool,
    ) -> None:
        self._node = node
        self._interface = interface
        self._scene = scene
        self._takes = takes
        # The page draws whatever it hears. It is for the commander to doubt it.
        self._sensors = Sensors(node, interface, guarded=False)
        self._heard: dict[str, Any] = {}  # what the other nodes last said
        self._first_of_batch: Array | None = None

        self._heartbeats = node.create_publisher(Empty, names.PAGE_HEARTBEAT, LATEST_QOS)
        self._targets = node.create_publisher(PointStamped, names.TARGET, 1)
        self._twists = node.create_publisher(Twist, names.TWIST, 1)
        self._grips = node.create_publisher(Float64, names.GRIP, 10)
        self._presses = node.create_publisher(Bool, names.SUCCESS, 10) if takes_presses else None
        self._services = {name: node.create_client(Trigger, name) for name in SERVICES}
        self._parameters = node.create_client(SetParameters, "policy/set_parameters")
        for kind, topic, callback in (
            (String, names.TELEOP_STATE, partial(self._on_json, "teleop")),
            (String, names.RECORDER_STATE, partial(self._on_json, "recorder")),
            (DiagnosticStatus, names.GUARD_STATE, partial(self._on_status, "guard")),
            (DiagnosticArray, names.DIAGNOSTICS, self._on_diagnostics),
            (Bool, names.SUCCESS, self._on_success),
            (JointState, batch_topics.STATE, self._on_batch),
        ):
            node.create_subscription(kind, topic, callback, LATEST_QOS)

    def serve(
        self, server: PageServer, executor: SingleThreadedExecutor, stop: StopRequest
    ) -> None:
        spinner = QuickSpinner(self._node, executor, FRAME_SECONDS)
        patience = min(FRAME_SECONDS, heartbeat_seconds(self._interface.robot.safety))
        drawn_at = 0.0
        while not stop.requested:
            # This loop passes on Stop, so the guard hears the page only while Stop works.
            self._heartbeats.publish(Empty())
            received = server.receive(patience)
            if received:
                self._take_input(received)
            if time.monotonic() - drawn_at >= FRAME_SECONDS:
                drawn_at = time.monotonic()
                spinner.spin_once(0)
                server.show(self._frame())

    def _frame(self) -> dict[str, Any]:
        frame = dict(self._heard)
        if self._takes and "recorder" in frame:
            frame["takes"] = self._takes.rows(frame["recorder"]["ended_at"])

        observation = self._first_of_batch
        if observation is None:
            problems = self._sensors.problems(time.monotonic())
            if problems:
                return frame | {"problem": problems[0]}
            observation = self._sensors.observation()
        frame["places"] = self._scene.places(observation, self._sensors.orientations)
        fields = self._interface.layout.split(observation)
        frame["hand"] = fields[HAND][:3].tolist() if HAND in fields else []
        return frame

    def _take_input(self, received: Input) -> None:
        """Old input lapses, unless it is a stop."""
        content = received.content
        is_fresh = time.monotonic() - received.sent_at < LAPSE_SECONDS
        if content.get("call") == names.STOP:
            self._call(names.STOP)
        elif is_fresh:
            with suppress(TypeError, ValueError, OverflowError):  # A malformed message is dropped.
                self._obey(content)
        elif "call" in content:
            self._heard["refusal"] = "that came late and has lapsed. Press it again"

    def _obey(self, content: dict[str, Any]) -> None:
        if "place" in content:
            target = PointStamped()
            target.point.x, target.point.y, target.point.z = map(float, content["place"])
            self._targets.publish(target)
        elif "velocity" in content:
            twist = Twist()
            twist.linear.x, twist.linear.y, twist.linear.z = map(float, content["velocity"])
            spin = content.get("spin", (0, 0, 0))
            twist.angular.x, twist.angular.y, twist.angular.z = map(float, spin)
            self._twists.publish(twist)
        elif "gripper" in content:
            self._grips.publish(Float64(data=float(content["gripper"])))
        elif "press" in content and self._presses:
            self._presses.publish(Bool(data=True))
        elif "beta" in content and self._parameters.service_is_ready():
            beta = Parameter("beta", value=float(content["beta"])).to_parameter_msg()
            self._parameters.call_async(SetParameters.Request(parameters=[beta]))
        elif content.get("call") in self._services:
            self._call(content["call"])

    def _call(self, service: str) -> None:
        client = self._services[service]
        if client.service_is_ready():
            client.call_async(Trigger.Request()).add_done_callback(self._on_answer)

    def _on_answer(self, answer: Any) -> None:
        response = answer.result()
        self._heard["refusal"] = "" if response.success else response.message

    def _on_json(self, name: str, message: String) -> None:
        self._heard[name] = json.loads(message.data)

    def _on_status(self, name: str, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        self._heard[name] = values | {"name": status.name, "message": status.message}

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name in ("policy", "learner"):
                self._on_status(status.name, status)

    def _on_success(self, message: Bool) -> None:
        self._heard["success"] = message.data

    def _on_batch(self, message: JointState) -> None:
        row = np.frombuffer(message.position)[: self._interface.layout.obs_dim]
        self._first_of_batch = row if np.isfinite(row).all() else None


def show(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    interface = read_interface(node)
    task = read_optional_task(node)
    takes_presses = parameter(node, "press", False)
    bag = parameter(node, "bag", "")
    scene = Scene(pictured(task, interface))
    description = scene.description() | {
        "job": parameter(node, "job", ""),
        "task": Path(task.name).stem if task else "",
        "guarded": parameter(node, "guarded", False),
        "press": takes_presses,
        "gripper": interface.has_gripper,
        "rate": interface.rate,
        "horizon": task.horizon if task else None,
    }
    takes = KeptTakes(Path(bag)) if bag else None
    page = PageNode(node, interface, scene, takes, takes_presses)
    host = parameter(node, "host", "127.0.0.1")
    port = parameter(node, "port", 0)
    with closing(PageServer(host, port, description)) as server:
        say(f"Open {server.address}")
        page.serve(server, executor, stop)


def main() -> None:
    run_node("page", show)


if __name__ == "__main__":
    main()
