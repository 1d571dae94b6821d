"""The foreign arm in real time, with a driver's topics, a tracker's, and a gripper's action."""

import time

import numpy as np
from control_msgs.action import GripperCommand
from foreign_arm import STATE_HZ
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from arm_core.spaces.arm_interface import joint_indices
from arm_core.spaces.layout import POSITION, VELOCITY
from arm_core.support import topic_names as names
from arm_sim_bridge.ros.messages import doubles, nanoseconds, set_time

STATES_PER_POSE = 3  # The tracker and the fingers report at a camera's rate.
MOST_CATCHING_UP = 0.1  # s


class ForeignDriver:
    def __init__(self, probe, setup, arm, seed):
        node = probe.node
        robot = setup.robot
        self._probe = probe
        self._robot = robot
        self._arm = arm
        self._rng = np.random.default_rng(seed)
        self._stalls = []  # a future for each goal of the gripper that has not ended
        self._states_sent = 0
        self._began = time.monotonic()
        self._due = self._began
        self._epoch = time.time_ns()

        self._states = node.create_publisher(JointState, robot.state_topic, 1)
        self._fingers = node.create_publisher(JointState, robot.finger_topic, 1)
        self._success = node.create_publisher(Bool, names.SUCCESS, 1)
        self._poses = {
            name: node.create_publisher(PoseStamped, names.pose(name), 1)
            for name in setup.interface.measured_poses
        }
        node.create_subscription(JointTrajectory, robot.command_topic, self._on_command, 1)
        node.create_service(Trigger, names.RESET, self._on_reset)
        self._server = ActionServer(node, GripperCommand, robot.gripper.action, self._on_goal)

    @property
    def pace(self):
        """Simulated seconds in each real one. It is below 1 on a machine that is too busy."""
        return self._arm.now / (time.monotonic() - self._began)

    def play(self, seconds):
        for _ in range(round(seconds * STATE_HZ)):
            self._due = max(self._due + 1 / STATE_HZ, time.monotonic() - MOST_CATCHING_UP)
            self._probe.executor.spin_once(0)
            self._probe.spin(self._due - time.monotonic())
            self._arm.advance()
            self._publish()
            while self._stalls and self._arm.fingers_have_stalled:
                self._stalls.pop().set_result(None)

    def close(self):
        self._server.destroy()
        self._probe.node.destroy_node()

    def _publish(self):
        measured = self._arm.measure()
        # The policy counts these stamps, so a busy machine does not cut its episode short.
        stamp = self._epoch + round(self._arm.now * 1e9)
        if self._states_sent % STATES_PER_POSE == 0:
            for name, publisher in self._poses.items():
                pose = PoseStamped()
                pose.header.frame_id = self._robot.base_frame
                point = pose.pose.position
                point.x, point.y, point.z = measured[name].tolist()
                _send(publisher, pose, stamp)
            finger = JointState(name=[self._robot.gripper.joint], position=[self._arm.finger])
            _send(self._fingers, finger, stamp)
            self._success.publish(Bool(data=self._arm.succeeds(measured)))
        state = JointState(name=self._robot.joint_names)
        state.position = doubles(measured[POSITION])
        state.velocity = doubles(measured[VELOCITY])
        _send(self._states, state, stamp)
        self._states_sent += 1

    def _on_command(self, command):
        (point,) = command.points
        order = joint_indices(command.joint_names, self._robot.joint_names)
        self._arm.move(np.array(point.positions)[order], nanoseconds(point.time_from_start) / 1e9)

    def _on_reset(self, _, response):
        self._arm.place_object(self._rng)
        response.success = True
        return response

    async def _on_goal(self, goal):
        self._arm.move_fingers(goal.request.command.position)
        stall = Future(executor=self._probe.executor)
        self._stalls.append(stall)
        await stall
        goal.succeed()
        return GripperCommand.Result(position=self._arm.finger, stalled=True)


def _send(publisher, message, stamp):
    set_time(message.header.stamp, stamp)
    publisher.publish(message)
