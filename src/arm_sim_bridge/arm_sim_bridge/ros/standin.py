"""The simulator with the habits of a real driver, to rehearse on."""

import time
from collections import deque
from collections.abc import Sequence

import numpy as np
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState

from arm_core.rollouts.variation import NOMINAL, Variation
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import GRIPPER, POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.contact_messages import ContactPublisher
from arm_sim_bridge.ros.messages import LATEST_QOS
from arm_sim_bridge.ros.realtime_sim import EFFORT, RealtimeSim
from arm_sim_bridge.ros.standin_controller import StandinController
from arm_sim_bridge.safety.winding import as_reported
from arm_sim_bridge.sim.driver_habits import ContactSensor
from arm_sim_bridge.sim.standin_tracker import StandinTracker
from arm_sim_bridge.tasks.task import Fields, Task

NOISE = {POSITION: 5e-5, VELOCITY: 3e-3, EFFORT: 0.02}  # rad, rad/s, Nm
POSE_HZ = 60
FINGER_HZ = 15
CONTACT_HZ = 100
LATE_STATE_SECONDS = 0.01
COMMANDS = "commanded joints"  # their angles and speeds, which some drivers report as measured
EXTRA_JOINTS = ["rail_joint", "camera_pan_joint"]


class Standin(RealtimeSim):
    """Half of the delay is on the states and half on the commands. A reset leaves the arm."""

    _controller: StandinController

    def __init__(
        self,
        node: Node,
        task: Task,
        seed: int,
        rate: float,
        delay: float,
        variation: Variation = NOMINAL,
        cameras: Sequence[Field] = (),
    ) -> None:
        """`rate` is of the joint states, in Hz, and `delay` is in seconds.

        Each reset draws a scene and a tracker from the `variation`.
        """
        varied = None if variation == NOMINAL else variation
        super().__init__(node, task, seed, 1 / rate, varied, cameras)
        self._controller.delay = delay / 2
        self._noise = self._rng.spawn(1)[0]
        self._delayed: deque[tuple[int, Fields]] = deque(maxlen=round(rate * delay / 2) + 1)
        self._steps_per_pose = round(rate / POSE_HZ)
        self._steps_to_pose = 0
        pose_hz = rate / self._steps_per_pose
        self._tracker = StandinTracker(task.interface, variation, self._noise, pose_hz)
        self._epoch: int | None = None  # the wall clock's time at the first step, in ns
        self._next_due = dict.fromkeys((FINGER_HZ, CONTACT_HZ), 0)
        self._published_at = 0.0
        self._order: Array | None = None
        node.destroy_publisher(self._clock)
        self._contact: ContactSensor | None = None
        if task.robot.contact:
            self._contact = ContactSensor(self._simulator, self._noise)
            self._contact_publisher = ContactPublisher(node, task.robot)

    def _make_controller(self) -> StandinController:
        return StandinController(self._node, self._simulator)

    def _step(self) -> None:
        super()._step()
        if self._contact:
            self._contact.feel()

    def _joint_publisher(self, topic: str) -> Publisher:
        # By default it would warn of each listener that asks for reliable delivery.
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return self._node.create_publisher(JointState, topic, LATEST_QOS, event_callbacks=quiet)

    def _reset(self) -> None:
        self._simulator.reset_scene(self._rng)
        self._controller.reset_gripper()
        self._tracker.reset()
        self._delayed.clear()

    def _publish(self, late: bool) -> None:
        fields = {name: rows[0] for name, rows in self._simulator.measure().items()}
        fields[EFFORT] = self._simulator.drive.torques[0].copy()
        if self._task.robot.reports_commands or self._task.robot.mock:
            fields[COMMANDS] = np.array(self._controller.desired(self._nanoseconds / 1e9))
        self._delayed.append((self._stamp(), fields))
        if len(self._delayed) != self._delayed.maxlen:
            return
        stamp, fields = self._delayed[0]
        self._track(stamp, fields)
        # While it catches up it publishes less often, which is what lets it catch up.
        if late and time.monotonic() - self._published_at < LATE_STATE_SECONDS:
            return
        self._published_at = time.monotonic()
        if GRIPPER in fields:
            fields = fields | {GRIPPER: (fields[GRIPPER] + self._tracker.gripper_error).clip(0, 1)}
        if self._is_due(FINGER_HZ, stamp):
            self._publish_fingers(stamp, fields)
        if self._contact and self._is_due(CONTACT_HZ, stamp):
            self._contact_publisher.publish(stamp, self._contact.read())
        self._publish_joints(stamp, fields | self._reported(fields))

    def _track(self, stamp: int, fields: Fields) -> None:
        """At even steps, even while catching up, since the tracker counts its delay in them."""
        self._steps_to_pose -= 1
        if self._steps_to_pose > 0:
            return
        self._steps_to_pose = self._steps_per_pose
        true = self._task.interface.observe(fields)
        sighting = self._tracker.look(stamp, true)
        if sighting:
            self._publish_poses(*sighting)
        self._publish_success(self._task.layout.split(true))

    def _reported(self, fields: Fields) -> Fields:
        """The joints' angles, speeds and efforts."""
        noisy = {name: self._noise.normal(fields[name], spread) for name, spread in NOISE.items()}
        if COMMANDS in fields:
            noisy[POSITION], noisy[VELOCITY] = fields[COMMANDS]
        if self._task.robot.mock:
            noisy[EFFORT] = np.zeros_like(noisy[EFFORT])
        return noisy

    def _stamp(self) -> int:
        """Drivers stamp with the wall clock, which goes on while the simulation loses time."""
        if self._epoch is None:
            self._epoch = time.time_ns()
        return self._epoch + self._nanoseconds + round(self._lost_seconds * 1e9)

    def _is_due(self, rate: int, stamp: int) -> bool:
        """By the wall clock, so that a slow topic does not go stale on a busy machine."""
        is_due = stamp >= self._next_due[rate]
        if is_due:
            self._next_due[rate] = stamp + 1_000_000_000 // rate
        return is_due

    def _send_joints(self, stamp: int, joints: list[str], columns: Array) -> None:
        robot = self._task.robot
        if any(joint.wraps for joint in robot.joints):
            angles = columns[0, : len(robot.joints)]
            angles[:] = as_reported(robot, angles)
        joints = joints + EXTRA_JOINTS
        extra_columns = np.full((3, len(EXTRA_JOINTS)), np.nan)
        extra_columns[0] = 0  # Only their positions are measured.
        columns = np.hstack([columns, extra_columns])
        if self._order is None:
            self._order = self._noise.permutation(len(joints))
        shuffled = [joints[index] for index in self._order]
        super()._send_joints(stamp, shuffled, columns[:, self._order])
