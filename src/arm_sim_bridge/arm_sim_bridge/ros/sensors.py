"""Listen to one arm: its joints, its gripper and the task's poses."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState

from arm_core.robot.profile import RobotProfile, Safety
from arm_core.spaces.arm_interface import ArmInterface, closure, unwrap
from arm_core.spaces.layout import GRIPPER, POSITION, VELOCITY
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.ros.messages import LATEST_QOS, JointPicker, nanoseconds
from arm_sim_bridge.safety.state_watch import StateWatch

SLOW_TIMEOUT = 0.5  # s, for poses and fingers, which come at a camera's rate


class Joints:
    """The newest sound joint state. `before` is called with the time, ahead of each."""

    def __init__(
        self,
        node: Node,
        robot: RobotProfile,
        safety: Safety,
        with_speeds: bool,
        before: Callable[[float], None] = lambda _: None,
    ) -> None:
        self._robot, self._picker = robot, JointPicker(robot.joint_names)
        self._with_speeds, self._before = with_speeds, before
        self.watch = StateWatch(safety, node.resolve_topic_name(robot.state_topic))
        self.angles, self.speeds, self.stamp = robot.start, 0 * robot.start, -1  # ns
        node.create_subscription(JointState, robot.state_topic, self._take, LATEST_QOS)

    def _take(self, message: JointState) -> None:
        now = time.monotonic()
        self._before(now)
        try:
            angles = self._picker.pick(message, "position")
            if self._with_speeds:
                self.speeds = self._picker.pick(message, "velocity")
        except InputError as error:
            self.watch.reject(now, str(error))
            return
        self.angles, self.stamp = unwrap(self._robot, angles), nanoseconds(message.header.stamp)
        # Bytes, because an unmeasured NaN would differ from itself.
        content = angles.tobytes() + message.velocity.tobytes() + message.effort.tobytes()
        self.watch.take(now, self.stamp / 1e9, content)


class Senses:
    """Everything that an observation needs, and what is wrong with it."""

    def __init__(self, node: Node, interface: ArmInterface, safety: Safety) -> None:
        self._interface, robot = interface, interface.robot
        self.joints = Joints(node, robot, safety, with_speeds=True)
        self._timeout = max(SLOW_TIMEOUT, safety.timeout)
        self._values: dict[str, Array] = {}
        self.orientations: dict[str, Array] = {}  # w, x, y, z
        self._topics: dict[str, str] = {}
        self._flaws: dict[str, str] = {}
        self._stamps: dict[str, int] = {}
        self._arrived: dict[str, float] = {}
        for name in interface.measured_poses:
            self._topics[name] = node.resolve_topic_name(names.pose(name))
            take = partial(self._take_pose, name)
            node.create_subscription(PoseStamped, names.pose(name), take, LATEST_QOS)
        if interface.has_gripper and robot.gripper:
            self._topics[GRIPPER] = node.resolve_topic_name(robot.finger_topic)
            self._finger = JointPicker([robot.gripper.joint])
            node.create_subscription(JointState, robot.finger_topic, self._take_finger, LATEST_QOS)

    def problems(self, now: float) -> list[str]:
        found = [problem] if (problem := self.joints.watch.problem(now)) else []
        for name, topic in self._topics.items():
            if name in self._flaws:
                found.append(f"{topic} {self._flaws[name]}")
            elif now - self._arrived.get(name, -math.inf) > self._timeout:
                found.append(f"{topic} {'is stale' if name in self._arrived else 'is silent'}")
        return found

    def observation(self) -> Array:
        joints = {POSITION: self.joints.angles, VELOCITY: self.joints.speeds}
        return self._interface.observe(self._values | joints)

    def _take_pose(self, name: str, message: PoseStamped) -> None:
        frame, base = message.header.frame_id.lstrip("/"), self._interface.robot.base_frame
        point = message.pose.position
        position = np.array([point.x, point.y, point.z])
        if frame != base:
            self._flaws[name] = f"is in the frame {frame!r}, not {base!r}"
        elif not np.isfinite(position).all():
            self._flaws[name] = "holds NaN"
        else:
            turn = message.pose.orientation
            self.orientations[name] = np.array([turn.w, turn.x, turn.y, turn.z])
            self._accept(name, position, nanoseconds(message.header.stamp))

    def _take_finger(self, message: JointState) -> None:
        try:
            value = closure(self._interface.robot, self._finger.pick(message, "position"))
            self._accept(GRIPPER, value, nanoseconds(message.header.stamp))
        except InputError as error:
            self._flaws[GRIPPER] = str(error)

    def _accept(self, name: str, value: Array, stamp: int) -> None:
        self._flaws.pop(name, None)
        # A tracker that has lost its object may repeat its last message. Zero is no stamp at all.
        if stamp == 0 or stamp != self._stamps.get(name):
            self._values[name], self._stamps[name] = value, stamp
            self._arrived[name] = time.monotonic()
