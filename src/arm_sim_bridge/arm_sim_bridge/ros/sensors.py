"""Listen to one arm: its joints, its gripper, the task's poses and the cameras."""

import time
from dataclasses import replace

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from arm_core.spaces.arm_interface import ArmInterface, closure
from arm_core.spaces.layout import GRIPPER, POSITION, VELOCITY
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.ros.camera_sensors import CameraSensors
from arm_sim_bridge.ros.messages import LATEST_QOS, JointPicker, StateReader, nanoseconds
from arm_sim_bridge.ros.pose_sensors import PoseSensors
from arm_sim_bridge.safety.camera_watch import CameraSizes
from arm_sim_bridge.safety.reach import Reach
from arm_sim_bridge.safety.scene_watch import TopicWatch, TrackerWatch
from arm_sim_bridge.safety.state_watch import StateWatch

SLOW_TIMEOUT = 0.5  # s, for poses and fingers, which come at a camera's rate
SIM_TIMEOUT = 2.0  # s. A simulated arm is in no danger, and its machine may be busy.


class Sensors:
    """Everything that an observation needs, and what is wrong with it."""

    def __init__(
        self, node: Node, interface: ArmInterface, guarded: bool, cameras: CameraSizes | None = None
    ) -> None:
        """Unless it is `guarded`, the arm is our simulator's, whose values are never doubted."""
        robot = interface.robot
        safety = robot.safety
        if not guarded:
            safety = replace(safety, states_jitter=False, timeout=SIM_TIMEOUT)
        self.angles = robot.start  # (joints,), in rad
        self.stamp = -1  # ns, of the angles
        self._interface = interface
        self._speeds = np.zeros_like(robot.start)
        self._reach = Reach(robot) if guarded and robot.takes_positions else None
        self._reader = StateReader(robot)
        self._states = StateWatch(safety, node.resolve_topic_name(robot.state_topic))
        node.create_subscription(JointState, robot.state_topic, self._on_state, LATEST_QOS)

        slow_timeout = max(SLOW_TIMEOUT, safety.timeout)
        self._poses = PoseSensors(node, interface, guarded, slow_timeout)
        self._watches = {name: pose.watch for name, pose in self._poses.followers.items()}
        self._trackers = [
            watch for watch in self._watches.values() if isinstance(watch, TrackerWatch)
        ]
        if interface.has_gripper and robot.gripper:
            topic = robot.finger_topic
            self._watches[GRIPPER] = TopicWatch(node.resolve_topic_name(topic), slow_timeout)
            self._finger = JointPicker([robot.gripper.joint])
            node.create_subscription(JointState, topic, self._on_finger, LATEST_QOS)
        patience = 0 if guarded else SIM_TIMEOUT
        self.cameras = CameraSensors(node, robot, cameras or {}, lambda: self.stamp, patience)

    @property
    def orientations(self) -> dict[str, Array]:
        """Of the poses that were heard, as w, x, y, z, even where the observation has none."""
        poses = self._poses.followers.items()
        return {name: pose.orientation for name, pose in poses if pose.orientation is not None}

    @property
    def has_heard_the_scene(self) -> bool:
        """Whether every pose, and the gripper, has had a value."""
        self._poses.poll(time.monotonic())
        return all(watch.values is not None for watch in self._watches.values())

    def problems(self, now: float) -> list[str]:
        """Call often, since this also takes in TF. `now` is in seconds of the monotonic clock."""
        self._poses.poll(now)
        self.cameras.poll(now)
        state_problem = self._states.problem(now)
        found = [state_problem]
        found += [watch.problem(now) for watch in self._watches.values()]
        if state_problem is None:
            for tracker in self._trackers:
                found.append(tracker.clock_problem(self.stamp, self._states.arrived_at))
        found += self.cameras.problems(None if state_problem else self.stamp)
        return [problem for problem in found if problem]

    def observation(self) -> Array:
        """(obs_dim,). Every topic must have been heard."""
        measured = {POSITION: self.angles, VELOCITY: self._speeds}
        for name, watch in self._watches.items():
            assert watch.values is not None
            measured[name] = watch.values
        return self._interface.observe(measured)

    def set_in_episode(self, is_in_episode: bool) -> None:
        """Only within an episode is a pose that jumps a problem."""
        for tracker in self._trackers:
            tracker.set_in_episode(is_in_episode)

    def has_poses_since(self, moment: float, stamp: int) -> bool:
        """Whether each pose came after `moment`, and no pose or picture is older than `stamp`."""
        has_pictures = all(camera.stamp >= stamp for camera in self.cameras.watches.values())
        return has_pictures and all(
            tracker.arrived_at > moment and not 0 < tracker.stamp < stamp
            for tracker in self._trackers
        )

    def _on_state(self, message: JointState) -> None:
        now = time.monotonic()
        try:
            reading = self._reader.read(message)
            speeds = self._reader.speeds(message)
        except InputError as error:
            self._states.reject(now, str(error))
            return
        if reading.stamp == self.stamp:
            return
        elapsed = self._states.take(now, reading)
        # The guard's test is finer, but it may skip the very state that a policy acts on.
        if self._reach and elapsed is not None:
            allowed = self._reach.within(elapsed) + self._interface.robot.safety.max_step
            if not self._reach.is_near(self.angles, reading.angles, allowed):
                self._states.reject(now, self._reach.describe_jump(self.angles, reading.angles))
        self.angles = reading.angles
        self._speeds = speeds
        self.stamp = reading.stamp
        self._poses.set_clock(now, reading.stamp)

    def _on_finger(self, message: JointState) -> None:
        watch = self._watches[GRIPPER]
        try:
            position = self._finger.pick(message, "position")
        except InputError as error:
            watch.reject(str(error))
            return
        value = closure(self._interface.robot, position)
        watch.take(time.monotonic(), nanoseconds(message.header.stamp), value)
