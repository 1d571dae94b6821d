"""The parameters that every node which commands one arm in real time takes."""

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import ArmInterface, robot_mismatches
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.realtime_env import RealtimeEnv


def connect(
    node: Node, executor: SingleThreadedExecutor, stop: StopRequest, layout: Layout
) -> RealtimeEnv:
    """From `robot`, `horizon` (0: endless) and `guarded`, which outside /sim is always true."""
    robot = load_robot(name := node.declare_parameter("robot", "").value)
    if wrong := robot_mismatches(layout, robot):
        raise InputError(f"Cannot command {name}: {'; '.join(wrong)}. Choose another robot.")
    horizon = node.declare_parameter("horizon", 0).value or None
    guarded = node.declare_parameter("guarded", True).value
    return RealtimeEnv(node, executor, stop, ArmInterface(layout, robot), horizon, guarded)
