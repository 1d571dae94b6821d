"""The simulator with the habits of a real driver, to rehearse on."""

import time
from collections import deque

import numpy as np
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState

from arm_core.spaces.layout import POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.ros.realtime_sim import RealtimeSim
from arm_sim_bridge.ros.sim_controllers import TrajectoryController
from arm_sim_bridge.tasks.task import Fields, Task

NOISE = {POSITION: 5e-5, VELOCITY: 3e-3, "effort": 0.02}  # rad, rad/s, Nm
POSE_NOISE = 5e-4  # m
POSE_RATE, FINGER_RATE = 60, 15  # Hz
LATE_STATE_SECONDS = 0.01
EXTRA_JOINTS = ["rail_joint", "camera_pan_joint"]


class Standin(RealtimeSim):
    """Half of the delay is on the states and half on the commands. A reset leaves the arm."""

    def __init__(self, node: Node, task: Task, seed: int, rate: float, delay: float) -> None:
        super().__init__(node, task, seed, timestep=1 / rate)
        assert isinstance(self._controller, TrajectoryController)
        self._controller.delay = delay / 2
        self._noise = self._rng.spawn(1)[0]
        self._delayed: deque[tuple[int, Fields]] = deque(maxlen=round(rate * delay / 2) + 1)
        self._epoch = time.time_ns()  # drivers stamp with the wall clock
        self._next = {POSE_RATE: 0.0, FINGER_RATE: 0.0}
        self._published = 0.0
        self._order: Array | None = None
        node.destroy_publisher(self._clock)
        node.declare_parameter("interpolate_from_desired_state", True)
        for joint in task.robot.joints:
            for name, gain in zip("pd", joint.gains or (), strict=False):
                node.declare_parameter(f"gains.{joint.name}.{name}", float(gain))

    def _joint_publisher(self, topic: str) -> Publisher:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)  # about reliable listeners
        return self._node.create_publisher(JointState, topic, LATEST_QOS, event_callbacks=quiet)

    def _reset(self) -> None:
        self._simulator.reset_scene(self._rng)
        self._delayed.clear()

    def _publish(self, late: bool) -> None:
        fields = {name: rows[0] for name, rows in self._simulator.measure().items()}
        fields["effort"] = self._simulator.drive.torques[0].copy()
        self._delayed.append((self._epoch + self._nanoseconds, fields))
        # While it catches up it publishes less often, which is what lets it catch up.
        hurried = late and time.monotonic() - self._published < LATE_STATE_SECONDS
        if hurried or len(self._delayed) != self._delayed.maxlen:
            return
        self._published = time.monotonic()
        stamp, fields = self._delayed[0]
        if self._is_due(POSE_RATE):
            true = self._task.layout.split(self._task.interface.observe(fields))
            seen = {name: true[name] + self._noise.normal(0, POSE_NOISE, 3) for name in self._poses}
            self._publish_scene(stamp, seen, bool(self._task.success(true)))
        if self._is_due(FINGER_RATE):
            self._publish_fingers(stamp, fields)
        noisy = {name: self._noise.normal(fields[name], spread) for name, spread in NOISE.items()}
        self._publish_joints(stamp, fields | noisy)

    def _is_due(self, rate: int) -> bool:
        if due := self._nanoseconds >= self._next[rate]:
            self._next[rate] = self._nanoseconds + 1e9 / rate
        return due

    def _send_joints(self, stamp: int, joints: list[str], columns: Array) -> None:
        for index, joint in enumerate(self._task.robot.joints):
            if joint.wraps:
                columns[0, index] = (columns[0, index] + np.pi) % (2 * np.pi) - np.pi
        joints = joints + EXTRA_JOINTS
        columns = np.hstack([columns, [[0, 0], [np.nan] * 2, [np.nan] * 2]])
        if self._order is None:
            self._order = self._noise.permutation(len(joints))
        super()._send_joints(
            stamp, [joints[index] for index in self._order], columns[:, self._order]
        )
