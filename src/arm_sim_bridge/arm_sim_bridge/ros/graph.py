"""What the ROS graph shows of an arm's driver."""

from rclpy.node import Node

from arm_core.robot.profile import RobotProfile

RECORDERS = ("recorder", "rosbag2_recorder")


def controllers(node: Node, robot: RobotProfile) -> list[str]:
    """The full names of the nodes that take the arm's commands."""
    listeners = node.get_subscriptions_info_by_topic(node.resolve_topic_name(robot.command_topic))
    return [
        f"{info.node_namespace.rstrip('/')}/{info.node_name}"
        for info in listeners
        if info.node_name not in RECORDERS
    ]


def graph_problems(node: Node, robot: RobotProfile, own_publishers: int) -> list[str]:
    """`own_publishers` is how many publishers of the arm's commands are ours."""
    commands = node.resolve_topic_name(robot.command_topic)
    states = node.resolve_topic_name(robot.state_topic)
    found = []
    if not node.count_subscribers(commands):
        found.append(f"no controller listens on {commands}")
    if node.count_publishers(commands) > own_publishers:
        found.append(f"a second commander publishes {commands}")
    if node.count_publishers(states) > 1:
        found.append(f"more than one node publishes {states}")
    return found
