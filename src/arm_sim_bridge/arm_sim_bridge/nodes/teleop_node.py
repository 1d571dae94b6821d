"""Drives one arm by hand, and marks each take.

Parameters: the `layout` as JSON, `task`, and those of `commanding.connect`.
"""

import json
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
from geometry_msgs.msg import PointStamped, Twist
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Joy
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from arm_core.datasets.bags.marks import Take
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.spaces.layout import HAND, Layout
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import connect
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.setups.task_loading import load_named_task
from arm_sim_bridge.teleop import hand_input
from arm_sim_bridge.teleop.steering import Steering

REPORT_SECONDS = 0.1
FEWEST_STEPS = 2
ENDINGS = {
    names.KEEP_SUCCESS: ("keep", True),
    names.KEEP_FAILURE: ("keep", False),
    names.KEEP: ("keep", None),
    names.DISCARD: ("discard", None),
}


class Teleop:
    """A take begins at the start pose, with the first input, so it holds no idle time before."""

    def __init__(self, node: Node, env: RealtimeEnv, task: str | None) -> None:
        self._env, self._interface, interface = env, env.interface, env.interface
        self._steering = Steering(interface, load_named_task(task) if task else None)
        self._input = hand_input.HandInput(1 / (interface.layout.rate or 1))
        self._take = Take(0, 0, 0, None, task, interface.layout, interface.robot)
        self._phase, self._steps, self._asked_to_start = "preparing", 0, False
        self._ending: tuple[str, bool | None] | None = None
        self._recording = False
        self._marks = node.create_publisher(String, names.MARKS, 100)
        self._reports = node.create_publisher(String, names.TELEOP_STATE, 1)
        node.create_timer(REPORT_SECONDS, self._report)
        node.create_subscription(PointStamped, names.TARGET, self._on_target, LATEST_QOS)
        node.create_subscription(Twist, names.TWIST, self._on_twist, LATEST_QOS)
        node.create_subscription(Joy, names.JOY, self._on_joy, LATEST_QOS)
        node.create_subscription(Float64, names.GRIP, self._on_gripper, 10)
        node.create_subscription(String, names.RECORDER_STATE, self._on_recorder, 1)
        node.create_service(Trigger, names.START, partial(self._answer, self._start))
        for name in ENDINGS:
            node.create_service(Trigger, name, partial(self._answer, partial(self._end, name)))
        env.listen_to_new_topics()

    def serve(self) -> None:
        while True:
            self._phase = "preparing"
            self._env.reset()
            self._env.wait(lambda: self._recording and self._marks.get_subscription_count())
            self._input.release()
            self._phase, self._asked_to_start, self._ending = "ready", False, None
            self._input.gripper = self._steps = 0
            self._env.wait(lambda: self._wants_to_move() or self._env.interruption())
            if not self._env.interruption():
                self._record()

    def _wants_to_move(self) -> bool:
        return bool(
            self._asked_to_start or self._input.gripper or self._input.is_active(time.monotonic())
        )

    def _record(self) -> None:
        env, self._phase = self._env, "recording"
        (observation,) = env.begin()
        self._take = replace(
            self._take, number=self._take.number + 1, first=env.stamp, outcome=None
        )
        self._marks.publish(String(data=self._take.mark("start")))
        self._steering.forget()
        while not (self._ending or env.stopped):
            (observation,) = env.step(self._action(observation)[None]).observations
            self._steps += not env.stopped
        self._take = replace(self._take, last=env.stamp)
        if not self._ending:
            self._phase = "stopped"
            say(f"Stopped: {env.stopped}. Keep or discard the take.")
            env.wait(lambda: self._ending)
        assert self._ending
        event, outcome = self._ending
        self._marks.publish(String(data=replace(self._take, outcome=outcome).mark(event)))
        say(f"Take {self._take.number}: {'kept' if event == 'keep' else 'discarded'}.")

    def _action(self, observation: Array) -> Array:
        hand = observation[self._interface.layout.columns[HAND]]
        place = self._input.aim(time.monotonic(), hand)
        return self._steering.action(observation, place, self._input.gripper)

    def _start(self) -> str | None:
        self._asked_to_start = self._phase == "ready"
        return None if self._asked_to_start else f"it is {self._phase}, not ready"

    def _end(self, service: str) -> str | None:
        if self._phase not in ("recording", "stopped") or self._ending:
            return "no take is under way"
        if service != names.DISCARD and self._steps < FEWEST_STEPS:
            return "the take is empty"
        self._ending = ENDINGS[service]
        return None

    def _answer(
        self, act: Callable[[], str | None], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        refusal = act()
        response.success, response.message = refusal is None, refusal or ""
        return response

    def _on_target(self, message: PointStamped) -> None:
        if message.header.frame_id in ("", self._interface.robot.base_frame):
            point = message.point
            self._input.go_to(time.monotonic(), np.array([point.x, point.y, point.z]))

    def _on_twist(self, message: Twist) -> None:
        linear = message.linear
        self._input.steer(time.monotonic(), np.array([linear.x, linear.y, linear.z]))

    def _on_joy(self, message: Joy) -> None:
        pressed = self._input.use_gamepad(time.monotonic(), message.axes, message.buttons)
        for button, service in ((hand_input.KEEP, names.KEEP), (hand_input.DISCARD, names.DISCARD)):
            if button in pressed:
                self._end(service)

    def _on_gripper(self, message: Float64) -> None:
        self._input.gripper = float(message.data > CLOSES_ABOVE and self._interface.has_gripper)

    def _on_recorder(self, message: String) -> None:
        self._recording = json.loads(message.data)["ready"]

    def _report(self) -> None:
        state = {"phase": self._phase, "take": self._take.number, "steps": self._steps}
        self._reports.publish(String(data=json.dumps(state | {"gripper": self._input.gripper})))


def teleoperate(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    layout = Layout.from_json(node.declare_parameter("layout", "").value)
    task = node.declare_parameter("task", "").value
    with closing(connect(node, executor, stop, layout)) as env:
        Teleop(node, env, task or None).serve()


def main() -> None:
    run_node("teleop", teleoperate)


if __name__ == "__main__":
    main()
