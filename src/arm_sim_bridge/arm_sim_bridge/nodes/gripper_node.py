"""Relays `gripper/command` to the driver's action. Parameter: `robot`. It needs control_msgs."""

import time
from typing import Any

from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float64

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
    def __init__(self, node: Node, gripper: Gripper) -> None:
        from control_msgs import action  # Only a ROS install has it.

        self._gripper = gripper
        self._action_type = getattr(action, gripper.action_type)
        self._client = ActionClient(node, self._action_type, gripper.action)
        self._faults = FaultReporter(node)
        self._relay = GripperRelay(gripper, self._send_goal)
        node.create_subscription(Float64, names.GRIPPER_COMMAND, self._on_value, COMMAND_QOS)

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
        while not stop.requested:
            executor.spin_once(POLL_SECONDS)
            if not self._client.server_is_ready():
                self._faults.send(f"the gripper's action {self._gripper.action} has no server")

    def _on_value(self, value: Float64) -> None:
        if self._client.server_is_ready():
            self._relay.want(time.monotonic(), value.data)

    def _send_goal(self, position: float) -> None:
        goal = self._action_type.Goal()
        effort = float(self._gripper.effort)
        if self._gripper.action_type == "GripperCommand":
            goal.command.position = float(position)
            goal.command.max_effort = effort
        else:
            goal.command.name = [self._gripper.joint]
            goal.command.position = [float(position)]
            goal.command.effort = [effort]
        self._client.send_goal_async(goal).add_done_callback(self._on_answer)

    def _on_answer(self, answer: Any) -> None:
        goal = answer.result()
        if goal.accepted:
            goal.get_result_async().add_done_callback(self._on_result)
        else:
            self._relay.finish(time.monotonic(), accepted=False)

    def _on_result(self, _: Any) -> None:
        self._relay.finish(time.monotonic(), accepted=True)


def relay(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    gripper = read_robot(node).gripper
    if gripper is None:
        raise InputError("The profile has no gripper. Add one, or leave this node out.")
    GripperNode(node, gripper).serve(executor, stop)


def main() -> None:
    run_node("gripper", relay)


if __name__ == "__main__":
    main()
