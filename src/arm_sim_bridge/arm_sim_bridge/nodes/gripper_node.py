"""Relays `gripper/command` to the driver's actions. Parameter: `robot`.

It needs control_msgs, or franka_msgs for the Franka Hand.
"""

import importlib
import time
from functools import partial, reduce
from typing import Any

from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float64

from arm_core.robot.gripper_goals import Goal, goal_for
from arm_core.robot.profile import Gripper
from arm_core.support import topic_names as names
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.messages import COMMAND_QOS, FaultReporter
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import read_robot
from arm_sim_bridge.safety.gripper_relay import GripperRelay

POLL_SECONDS = 0.05


class GripperNode:
    def __init__(self, node: Node, gripper: Gripper, needs_server: bool) -> None:
        try:
            self._types = importlib.import_module(f"{gripper.package}.action")
        except ModuleNotFoundError as error:
            remedy = "Source a ROS that has it."
            raise InputError(f"The gripper's action needs {gripper.package}. {remedy}") from error
        self._gripper = gripper
        self._needs_server = needs_server
        goals = [goal_for(gripper, closes) for closes in (True, False)]
        action_types = {goal.action: getattr(self._types, goal.action_type) for goal in goals}
        self._clients = {
            action: ActionClient(node, action_type, action)
            for action, action_type in action_types.items()
        }
        self._faults = FaultReporter(node)
        self._relay = GripperRelay(gripper, self._send_goal)
        node.create_subscription(Float64, names.GRIPPER_COMMAND, self._on_value, COMMAND_QOS)

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
        while not stop.requested:
            executor.spin_once(POLL_SECONDS)
            action = self._action_without_server()
            if action and self._needs_server:
                self._faults.send(f"the gripper's action {action} has no server")

    def _action_without_server(self) -> str | None:
        missing = (name for name, client in self._clients.items() if not client.server_is_ready())
        return next(missing, None)

    def _on_value(self, value: Float64) -> None:
        if self._action_without_server() is None:
            self._relay.want(time.monotonic(), value.data)

    def _send_goal(self, goal: Goal) -> None:
        message = getattr(self._types, goal.action_type).Goal()
        for path, value in goal.fields.items():
            *parents, name = path.split(".")
            setattr(reduce(getattr, parents, message), name, value)
        answer = self._clients[goal.action].send_goal_async(message)
        answer.add_done_callback(partial(self._on_answer, goal))

    def _on_answer(self, goal: Goal, answer: Any) -> None:
        handle = answer.result()
        if handle.accepted:
            self._relay.accept(goal)
            handle.get_result_async().add_done_callback(partial(self._on_result, goal))
        else:
            self._fail(goal, "the driver refused the goal")

    def _on_result(self, goal: Goal, answer: Any) -> None:
        result = answer.result().result
        # The other drivers may abort a goal when the fingers stall, as they do on any object.
        if self._gripper.interface == "Grasp" and not result.success:
            self._fail(goal, result.error or "the driver gave no reason")
        else:
            self._relay.finish(time.monotonic(), goal, is_done=True)

    def _fail(self, goal: Goal, cause: str) -> None:
        self._faults.send(f"the gripper's action {goal.action} failed: {cause}")
        self._relay.finish(time.monotonic(), goal, is_done=False)


def relay(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    robot = read_robot(node)
    if robot.gripper is None:
        raise InputError("The profile has no gripper. Add one, or leave this node out.")
    GripperNode(node, robot.gripper, needs_server=not robot.mock).serve(executor, stop)


def main() -> None:
    run_node("gripper", relay)


if __name__ == "__main__":
    main()
