"""The one place where a node's parameters become its robot, its layout and its task."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.policy.start_ranges import StartRange
from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import ArmInterface, arm_layout_for, robot_mismatches
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError
from arm_core.support.lookup import profile_path
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.range_checked_env import RangeCheckedEnv
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.setups.task_loading import give_arm, load_named_task

if TYPE_CHECKING:
    from arm_core.policy.policy_file import Policy
    from arm_sim_bridge.tasks.task import Task


def parameter[T: (str, int, bool)](node: Node, name: str, default: T) -> T:
    """Its value, which has the type of `default`. It is declared when it is first read."""
    if not node.has_parameter(name):
        node.declare_parameter(name, default)
    return node.get_parameter(name).value


def read_robot(node: Node) -> RobotProfile:
    """From `robot`: a shipped profile's name, or a path."""
    return load_robot(parameter(node, "robot", ""))


def read_layout(node: Node) -> Layout:
    """From `layout`, which is JSON."""
    text = parameter(node, "layout", "")
    if not text:
        raise InputError("The parameter 'layout' is not set. Start this node with its job.")
    return Layout.from_json(text)


def read_interface(node: Node, layout: Layout | None = None) -> ArmInterface:
    """From `robot`, and from `layout` unless one is given."""
    layout = layout or read_layout(node)
    robot = read_robot(node)
    _refuse(node, robot_mismatches(layout, robot))
    return ArmInterface(layout, robot)


def read_simulated_task(node: Node, default: str) -> "Task":
    """From `task`, with the arm `robot` if that is set. With only a `layout`, it is a bare arm."""
    from arm_sim_bridge.tasks.bare_arm import BareArm

    robot_name = parameter(node, "robot", "")
    task_name = parameter(node, "task", "" if robot_name else default)
    if not task_name:
        return BareArm(read_interface(node))
    task = load_named_task(task_name)
    return give_arm(task, profile_path(robot_name), read_robot(node)) if robot_name else task


def read_optional_task(node: Node) -> "Task | None":
    """From `task`: a shipped task's name or a path. None if it is empty, as for a bare arm."""
    name = parameter(node, "task", "")
    if not name:
        return None
    task = load_named_task(name)
    if not node.get_namespace().startswith("/sim/"):
        return task
    return give_arm(task, profile_path(parameter(node, "robot", "")), read_robot(node))


def connect(
    node: Node,
    executor: SingleThreadedExecutor,
    stop: StopRequest,
    layout: Layout,
    ranges: Mapping[str, StartRange] | None = None,
) -> RealtimeEnv:
    """From `robot`, `horizon` (0: endless) and `guarded`, which outside /sim is always true.

    Also from `cameras`, and `learned_success`, which says that our success node runs.
    On a guarded arm, an episode begins only in a scene that is within the `ranges`.
    """
    interface = read_interface(node, layout)
    horizon = parameter(node, "horizon", 0) or None
    guarded = parameter(node, "guarded", True) or not node.get_namespace().startswith("/sim/")
    env: RealtimeEnv
    if guarded and ranges:
        env = RangeCheckedEnv(node, executor, stop, interface, horizon, ranges)
    else:
        env = RealtimeEnv(node, executor, stop, interface, horizon, guarded)
    if parameter(node, "learned_success", False):
        env.take_overrulings()
    return env


def connect_policy(
    node: Node, executor: SingleThreadedExecutor, stop: StopRequest, policy: "Policy"
) -> RealtimeEnv:
    """As `connect`, with the fields that the policy needs. It then takes the arm's observations."""
    robot = read_robot(node)
    _refuse(node, policy.observe_on(robot))
    layout = arm_layout_for(policy.layout, robot).with_cameras(policy.layout.cameras)
    return connect(node, executor, stop, layout, read_start_ranges(node, policy))


def read_start_ranges(node: Node, policy: "Policy") -> Mapping[str, StartRange]:
    """The policy's, unless the arm is simulated without a `task`, and its poses are mere marks."""
    is_bare = node.get_namespace().startswith("/sim/") and not parameter(node, "task", "")
    return {} if is_bare else policy.origin.starts


def _refuse(node: Node, mismatches: list[str]) -> None:
    if mismatches:
        name = parameter(node, "robot", "")
        raise InputError(f"Cannot command {name}: {'; '.join(mismatches)}. Choose another robot.")
