"""The browser page's node.

Parameters: `job` (teleop, run or train), `host`, `port`, `robot`, the `layout` as JSON, `task`,
`guarded`, `press`, and for teleop the `bag`.
"""

import json
import queue
import time
from contextlib import closing, suppress
from dataclasses import replace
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
from std_msgs.msg import Bool, Float64, String
from std_srvs.srv import Trigger

from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import HAND, Layout
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros import batch_topics
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Senses
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.setups.task_loading import load_named_task
from arm_sim_bridge.tasks.bare_arm import pictured
from arm_sim_bridge.teleop.hand_input import LAPSE_SECONDS
from trgail_ros.page.scene import Scene
from trgail_ros.page.server import FRAME_SECONDS, PageServer
from trgail_ros.page.takes import KeptTakes

SERVICES = (
    *(names.ARM, names.STOP),
    *(names.START, names.KEEP, names.KEEP_SUCCESS, names.KEEP_FAILURE, names.DISCARD),
)


class PageShell:
    def __init__(
        self, node: Node, interface: ArmInterface, scene: Scene, bag: str, press: bool
    ) -> None:
        self._node, self._interface, self._scene = node, interface, scene
        safety = replace(interface.robot.safety, states_jitter=False, timeout=2.0)
        self._senses, self._takes = Senses(node, interface, safety), bag and KeptTakes(Path(bag))
        self._state: dict[str, Any] = {}
        self._first_of_batch: Array | None = None
        self._targets = node.create_publisher(PointStamped, names.TARGET, 1)
        self._twists = node.create_publisher(Twist, names.TWIST, 1)
        self._grips = node.create_publisher(Float64, names.GRIP, 10)
        self._presses = node.create_publisher(Bool, names.SUCCESS, 10) if press else None
        self._services = {name: node.create_client(Trigger, name) for name in SERVICES}
        self._parameters = node.create_client(SetParameters, "policy/set_parameters")
        for kind, topic, take in (
            (String, names.TELEOP_STATE, partial(self._take_json, "teleop")),
            (String, names.RECORDER_STATE, partial(self._take_json, "recorder")),
            (DiagnosticStatus, names.GUARD_STATE, partial(self._take_status, "guard")),
            (DiagnosticArray, names.DIAGNOSTICS, self._take_diagnostics),
            (Bool, names.SUCCESS, lambda message: self._state.update(success=message.data)),
            (JointState, batch_topics.STATE, self._take_batch),
        ):
            node.create_subscription(kind, topic, take, LATEST_QOS)

    def serve(
        self, server: PageServer, executor: SingleThreadedExecutor, stop: StopRequest
    ) -> None:
        spinner, drawn = QuickSpinner(self._node, executor, FRAME_SECONDS), 0.0
        while not stop.requested:
            with suppress(queue.Empty):
                sent, message = server.inbox.get(timeout=FRAME_SECONDS)
                if time.monotonic() - sent < LAPSE_SECONDS or message.get("call") == names.STOP:
                    with suppress(TypeError, ValueError, OverflowError):
                        self._obey(message)
            if time.monotonic() - drawn >= FRAME_SECONDS:
                drawn = time.monotonic()
                spinner.spin_once(0)
                server.frame = json.dumps(self._frame(drawn))

    def _frame(self, now: float) -> dict[str, Any]:
        frame, observation = dict(self._state), self._first_of_batch
        if observation is None and not (problems := self._senses.problems(now)):
            observation = self._senses.observation()
        if observation is None:
            frame["problem"] = problems[0]
        else:
            frame["places"] = self._scene.places(observation, self._senses.orientations)
            frame["hand"] = observation[self._interface.layout.columns.get(HAND, slice(0))].tolist()
        if self._takes and "recorder" in frame:
            frame["takes"] = self._takes.rows(frame["recorder"]["ended_at"])
        return frame

    def _obey(self, message: dict[str, Any]) -> None:
        if "place" in message:
            target = PointStamped()
            target.point.x, target.point.y, target.point.z = map(float, message["place"])
            self._targets.publish(target)
        elif "velocity" in message:
            twist = Twist()
            twist.linear.x, twist.linear.y, twist.linear.z = map(float, message["velocity"])
            self._twists.publish(twist)
        elif "gripper" in message:
            self._grips.publish(Float64(data=float(message["gripper"])))
        elif "press" in message and self._presses:
            self._presses.publish(Bool(data=True))
        elif "beta" in message and self._parameters.service_is_ready():
            beta = Parameter("beta", value=float(message["beta"])).to_parameter_msg()
            self._parameters.call_async(SetParameters.Request(parameters=[beta]))
        elif (client := self._services.get(message.get("call", ""))) and client.service_is_ready():
            client.call_async(Trigger.Request()).add_done_callback(self._take_answer)

    def _take_answer(self, answer: Any) -> None:
        self._state["refusal"] = "" if answer.result().success else answer.result().message

    def _take_json(self, name: str, message: String) -> None:
        self._state[name] = json.loads(message.data)

    def _take_status(self, name: str, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        self._state[name] = values | {"name": status.name, "message": status.message}

    def _take_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name in ("policy", "learner"):
                self._take_status(status.name, status)

    def _take_batch(self, message: JointState) -> None:
        row = np.frombuffer(message.position)[: self._interface.layout.obs_dim]
        self._first_of_batch = row if np.isfinite(row).all() else None


def show(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    def parameter(name: str, default: Any = "") -> Any:
        return node.declare_parameter(name, default).value

    interface = ArmInterface(Layout.from_json(parameter("layout")), load_robot(parameter("robot")))
    task = load_named_task(name) if (name := parameter("task")) else None
    scene = Scene(pictured(task, interface))
    about = {
        "job": parameter("job"),
        "task": Path(name).stem,
        "guarded": parameter("guarded", False),
        "press": (press := parameter("press", False)),
        "gripper": interface.has_gripper,
        "rate": interface.layout.rate,
        "horizon": task and task.horizon,
    }
    shell = PageShell(node, interface, scene, parameter("bag"), press)
    address = parameter("host", "127.0.0.1"), parameter("port", 0)
    with closing(PageServer(*address, scene.description() | about)) as server:
        say(f"Open {server.address}")
        shell.serve(server, executor, stop)


def main() -> None:
    run_node("page", show)


if __name__ == "__main__":
    main()
