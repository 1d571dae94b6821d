"""The gripper's node against action servers that have the drivers' habits."""

import sys
import time

import pytest
from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Float64, String

CAN = 0.05  # m wide


def actions_of(package):
    return pytest.importorskip(f"{package}.action", reason=f"{package} is only in a ROS install")


class Relay:
    def __init__(self, node, executor, start):
        self.node = node
        self.faults = []
        self._executor = executor
        self._start = start
        self._values = node.create_publisher(Float64, "gripper/command", 1)
        node.create_subscription(String, "guard/fault", lambda m: self.faults.append(m.data), 10)

    def start(self, robot):
        arguments = ["--ros-args", "-r", "__ns:=/sim/test", "-p", f"robot:={robot}"]
        self._start(sys.executable, "-m", "arm_sim_bridge.nodes.gripper_node", *arguments)

    def serve(self, action_type, name, execute):
        group = ReentrantCallbackGroup()
        ActionServer(self.node, action_type, name, execute, callback_group=group)

    def send_until(self, value, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.faults[-1:]
            self._values.publish(Float64(data=float(value)))
            self._executor.spin_once(0.02)


@pytest.fixture
def relay(ros_node, start):
    return Relay(*ros_node, start)


def test_the_franka_hand_keeps_hold_of_a_can_and_a_failure_stops_the_arm(relay):
    actions = actions_of("franka_msgs")
    hand = {"width": 0.08, "holds": False, "error": ""}

    def grasp(handle):
        goal = handle.request
        fits = goal.width - goal.epsilon.inner < CAN < goal.width + goal.epsilon.outer
        hand.update(width=CAN, holds=fits and goal.force == 20 and not hand["error"])
        (handle.succeed if hand["holds"] else handle.abort)()
        return actions.Grasp.Result(success=hand["holds"], error=hand["error"])

    def move(handle):
        hand.update(width=handle.request.width, holds=False)
        handle.succeed()
        return actions.Move.Result(success=True)

    relay.start("fr3")
    relay.serve(actions.Grasp, "franka_gripper/grasp", grasp)
    relay.send_until(1, lambda: "franka_gripper/move has no server" in "".join(relay.faults))
    relay.serve(actions.Move, "franka_gripper/move", move)
    relay.send_until(1, lambda: hand["holds"])
    relay.send_until(0, lambda: hand["width"] == 0.078)
    hand["error"] = "libfranka: no connection"
    relay.send_until(1, lambda: "grasp failed: libfranka: no connection" in relay.faults[-1])


@pytest.mark.parametrize(
    ("robot", "action_type", "name", "closed"),
    [
        ("gen3", "ParallelGripperCommand", "robotiq_gripper_controller/gripper_cmd", [0.79]),
        ("xarm7", "GripperCommand", "xarm_gripper/gripper_action", 0.85),
    ],
)
def test_a_gripper_whose_result_never_comes_still_opens(relay, robot, action_type, name, closed):
    commands = []

    async def never_finish(handle):
        commands.append(handle.request.command)
        await Future()

    relay.serve(getattr(actions_of("control_msgs"), action_type), name, never_finish)
    relay.start(robot)
    relay.send_until(1, lambda: commands)
    relay.send_until(0, lambda: len(commands) > 1)
    assert commands[0].position == pytest.approx(closed)
    assert commands[-1].position in (0, pytest.approx([0]))
