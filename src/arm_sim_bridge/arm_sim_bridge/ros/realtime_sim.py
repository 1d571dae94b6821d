"""One simulated arm in real time, with the topics of a ros2_control robot."""

import time
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from arm_core.rollouts.variation import Variation
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import GRIPPER, POSITION, VELOCITY
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.camera_publisher import CameraPublisher
from arm_sim_bridge.ros.messages import doubles, set_time
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sim_controllers import EffortController, TrajectoryController
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import Fields, Task

MOST_CATCHING_UP = 0.2  # s. On a machine that falls further behind, the simulation loses time.
EFFORT = "effort"


class RealtimeSim:
    """It publishes everything after each step of the physics, with no noise or delay."""

    def __init__(
        self,
        node: Node,
        task: Task,
        seed: int,
        timestep: float | None = None,
        variation: Variation | None = None,
        cameras: Sequence[Field] = (),
    ) -> None:
        robot = task.robot
        self._node = node
        self._task = task
        self._rng = np.random.default_rng(seed)
        self._simulator = Simulator(task, arms=1, timestep=timestep, variation=variation)
        self._cameras: CameraPublisher | None = None
        if cameras:
            # Looks have a generator of their own, so that a seed gives the same scenes without.
            looks = np.random.default_rng([seed, len(cameras)])
            self._cameras = CameraPublisher(node, self._simulator, cameras, variation, looks)
        self._simulator.reset(self._rng)
        self._controller = self._make_controller()
        self._nanoseconds = 0  # It goes on through resets, so that the clock never runs backwards.
        self._lost_seconds = 0.0  # by which the simulation has fallen behind for good

        self._clock = node.create_publisher(Clock, "clock", 10)
        self._success = node.create_publisher(Bool, names.SUCCESS, 10)
        self._poses = {
            name: node.create_publisher(PoseStamped, names.pose(name), 10) for name in task.poses
        }
        self._joints = self._joint_publisher(robot.state_topic)
        self._state = JointState(name=list(robot.joint_names))
        self._fingers = None
        if task.gripper and robot.finger_topic != robot.state_topic:
            self._fingers = self._joint_publisher(robot.finger_topic)
        node.create_service(Trigger, names.RESET, self._on_reset)

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest, speed: float = 1) -> None:
        """At a `speed` below 1, in slow motion."""
        spinner = QuickSpinner(self._node, executor, service_seconds=0.02)
        timestep = self._simulator.timestep
        due = time.monotonic()
        while not stop.requested:
            spinner.spin_once(max(due - time.monotonic(), 0))
            lost = max(time.monotonic() - MOST_CATCHING_UP - due, 0)
            due += lost
            self._lost_seconds += lost
            if time.monotonic() >= due:
                due += timestep / speed
                self._step()
                self._publish(late=time.monotonic() > due)
                if self._cameras:
                    self._cameras.offer(self._stamp())
        if self._cameras:
            self._cameras.close()

    def _stamp(self) -> int:
        """Of the present state, in ns."""
        return self._nanoseconds

    def _make_controller(self) -> TrajectoryController | EffortController:
        kind = TrajectoryController if self._task.robot.takes_positions else EffortController
        return kind(self._node, self._simulator)

    def _step(self) -> None:
        self._controller.control(self._nanoseconds / 1e9)
        self._simulator.step_physics()
        self._nanoseconds += round(self._simulator.timestep * 1e9)

    def _joint_publisher(self, topic: str) -> Publisher:
        return self._node.create_publisher(JointState, topic, 10)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._reset()
        if self._cameras:
            self._cameras.reset()
        self._success.publish(Bool(data=False))
        response.success = True
        return response

    def _reset(self) -> None:
        self._simulator.reset(self._rng)
        self._controller.reset()

    def _publish(self, late: bool) -> None:
        """`late` says that the next step is already due."""
        fields = self._measure()
        clock = Clock()
        set_time(clock.clock, self._nanoseconds)
        self._clock.publish(clock)
        # Joint states go last, so that whoever acts on them already has this tick's poses.
        self._publish_poses(self._nanoseconds, fields)
        self._publish_success(fields)
        self._publish_fingers(self._nanoseconds, fields)
        self._publish_joints(self._nanoseconds, fields)

    def _measure(self) -> Fields:
        task = self._task
        fields = task.layout.split(task.interface.observe(self._simulator.measure())[0])
        return fields | {EFFORT: self._simulator.drive.torques[0].copy()}

    def _publish_poses(self, stamp: int, fields: Fields) -> None:
        for name, publisher in self._poses.items():
            pose = PoseStamped()
            set_time(pose.header.stamp, stamp)
            pose.header.frame_id = self._task.robot.base_frame
            point = pose.pose.position
            point.x, point.y, point.z = fields[name][:3].tolist()
            is_oriented = name in self._task.layout.oriented
            quaternion = fields[name][3:] if is_oriented else self._simulator.orientations(name)[0]
            turn = pose.pose.orientation
            turn.w, turn.x, turn.y, turn.z = quaternion.tolist()
            publisher.publish(pose)

    def _publish_success(self, true: Fields) -> None:
        self._success.publish(Bool(data=bool(self._task.success(true))))

    def _finger_position(self, fields: Fields) -> float:
        gripper = self._task.robot.gripper
        assert gripper
        return gripper.open + float(fields[GRIPPER][0]) * (gripper.closed - gripper.open)

    def _publish_fingers(self, stamp: int, fields: Fields) -> None:
        gripper = self._task.robot.gripper
        if self._fingers and gripper:
            message = JointState(name=[gripper.joint], position=[self._finger_position(fields)])
            set_time(message.header.stamp, stamp)
            self._fingers.publish(message)

    def _publish_joints(self, stamp: int, fields: Fields) -> None:
        columns = np.stack([fields[POSITION], fields[VELOCITY], fields[EFFORT]], dtype=float)
        joints = list(self._task.robot.joint_names)
        gripper = self._task.robot.gripper
        if self._task.gripper and gripper and not self._fingers:
            joints.append(gripper.joint)
            columns = np.c_[columns, (self._finger_position(fields), 0, 0)]
        self._send_joints(stamp, joints, columns)

    def _send_joints(self, stamp: int, joints: list[str], columns: Array) -> None:
        """`columns` is (3, joints): the positions, the velocities and the efforts."""
        state = self._state
        if state.name != joints:
            state.name = joints
        state.position, state.velocity, state.effort = map(doubles, columns)
        set_time(state.header.stamp, stamp)
        self._joints.publish(state)
