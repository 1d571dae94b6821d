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
from arm_sim_bridge.ros.realtime_sim import EFFORT, RealtimeSim
from arm_sim_bridge.ros.sim_controllers import TrajectoryController
from arm_sim_bridge.safety.profile_check import controller_parameters
from arm_sim_bridge.tasks.task import Fields, Task

NOISE = {POSITION: 5e-5, VELOCITY: 3e-3, EFFORT: 0.02}  # rad, rad/s, Nm
POSE_NOISE = 5e-4  # m
POSE_HZ = 60
FINGER_HZ = 15
LATE_STATE_SECONDS = 0.01
EXTRA_JOINTS = ["rail_joint", "camera_pan_joint"]


class Standin(RealtimeSim):
    """Half of the delay is on the states and half on the commands. A reset leaves the arm."""

    def __init__(self, node: Node, task: Task, seed: int, rate: float, delay: float) -> None:
        """`rate` is of the joint states, in Hz, and `delay` is in seconds."""
        super().__init__(node, task, seed, timestep=1 / rate)
        assert isinstance(self._controller, TrajectoryController)
        self._controller.delay = delay / 2
        self._noise = self._rng.spawn(1)[0]
        self._delayed: deque[tuple[int, Fields]] = deque(maxlen=round(rate * delay / 2) + 1)
        self._epoch: int | None = None  # the wall clock's time at the first step, in ns
        self._next_due = {POSE_HZ: 0.0, FINGER_HZ: 0.0}
        self._published_at = 0.0
        self._order: Array | None = None
        node.destroy_publisher(self._clock)
        for name, value in controller_parameters(task.robot).items():
            node.declare_parameter(name, value)

    def _joint_publisher(self, topic: str) -> Publisher:
        # By default it would warn of each listener that asks for reliable delivery.
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return self._node.create_publisher(JointState, topic, LATEST_QOS, event_callbacks=quiet)

    def _reset(self) -> None:
        self._simulator.reset_scene(self._rng)
        self._delayed.clear()

    def _publish(self, late: bool) -> None:
        fields = {name: rows[0] for name, rows in self._simulator.measure().items()}
        fields[EFFORT] = self._simulator.drive.torques[0].copy()
        self._delayed.append((self._wall_stamp(), fields))
        # While it catches up it publishes less often, which is what lets it catch up.
        hurried = late and time.monotonic() - self._published_at < LATE_STATE_SECONDS
        if hurried or len(self._delayed) != self._delayed.maxlen:
            return
        self._published_at = time.monotonic()
        stamp, fields = self._delayed[0]
        if self._is_due(POSE_HZ):
            true = self._task.layout.split(self._task.interface.observe(fields))
            seen = {name: self._noise.normal(true[name][:3], POSE_NOISE) for name in self._poses}
            self._publish_scene(stamp, seen, bool(self._task.success(true)))
        if self._is_due(FINGER_HZ):
            self._publish_fingers(stamp, fields)
        noisy = {name: self._noise.normal(fields[name], spread) for name, spread in NOISE.items()}
        self._publish_joints(stamp, fields | noisy)

    def _wall_stamp(self) -> int:
        """Drivers stamp with the wall clock, which goes on while the simulation loses time."""
        if self._epoch is None:
            self._epoch = time.time_ns()
        return self._epoch + self._nanoseconds + round(self._lost_seconds * 1e9)

    def _is_due(self, rate: int) -> bool:
        is_due = self._nanoseconds >= self._next_due[rate]
        if is_due:
            self._next_due[rate] = self._nanoseconds + 1e9 / rate
        return is_due

    def _send_joints(self, stamp: int, joints: list[str], columns: Array) -> None:
        for index, joint in enumerate(self._task.robot.joints):
            if joint.wraps:
                columns[0, index] = (columns[0, index] + np.pi) % (2 * np.pi) - np.pi
        joints = joints + EXTRA_JOINTS
        extra_columns = np.full((3, len(EXTRA_JOINTS)), np.nan)
        extra_columns[0] = 0  # Only their positions are measured.
        columns = np.hstack([columns, extra_columns])
        if self._order is None:
            self._order = self._noise.permutation(len(joints))
        shuffled = [joints[index] for index in self._order]
        super()._send_joints(stamp, shuffled, columns[:, self._order])
