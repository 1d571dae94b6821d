"""Relays `gripper/command` to the driver's action. Parameter: `robot`. It needs control_msgs."""

import time
from typing import Any

from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float64

from arm_core.robot.profile_files import load_robot
from arm_core.support import topic_names as names
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.messages import COMMAND_QOS, Complaints
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.safety.gripper_relay import GripperRelay


def relay(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    from control_msgs import action

    gripper = load_robot(node.declare_parameter("robot", "").value).gripper
    assert gripper
    kind = getattr(action, gripper.action_type)
    client, complaints = ActionClient(node, kind, gripper.action), Complaints(node)

    def send_goal(position: float) -> None:
        goal, effort = kind.Goal(), float(gripper.effort)
        if gripper.action_type == "GripperCommand":
            goal.command.position, goal.command.max_effort = float(position), effort
        else:
            goal.command.name = [gripper.joint]
            goal.command.position, goal.command.effort = [float(position)], [effort]
        client.send_goal_async(goal).add_done_callback(on_answer)

    def on_answer(answer: Any) -> None:
        if answer.result().accepted:
            result = answer.result().get_result_async()
            result.add_done_callback(lambda _: logic.finish(time.monotonic(), True))
        else:
            logic.finish(time.monotonic(), False)

    def on_value(value: Float64) -> None:
        if client.server_is_ready():
            logic.want(time.monotonic(), value.data)

    logic = GripperRelay(gripper, send_goal)
    node.create_subscription(Float64, names.GRIPPER_COMMAND, on_value, COMMAND_QOS)
    while not stop.requested:
        executor.spin_once(0.05)
        if not client.server_is_ready():
            complaints.send(f"the gripper's action {gripper.action} has no server")


def main() -> None:
    run_node("gripper", relay)


if __name__ == "__main__":
    main()
