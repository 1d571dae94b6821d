"""One simulated arm in real time, with the topics of a ros2_control robot."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
from std_srvs.srv import Trigger

from arm_core.stopping import StopRequest
from arm_sim_bridge.simulator import Simulator
from arm_sim_bridge.tasks.task import Task

# A best-effort subscription hears reliable and best-effort publishers alike.
COMMAND_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class RealtimeSim:
    """Like `forward_command_controller`, it holds the last torques until others come."""

    def __init__(self, node: Node, task: Task, seed: int) -> None:
        self._node, self._task = node, task
        self._simulator, self._rng = Simulator(task, arms=1), np.random.default_rng(seed)
        self._simulator.reset(self._rng)
        self._torques = np.zeros(len(task.robot.joints))
        self._nanoseconds = 0  # goes on through resets, so that the clock never runs backwards
        self._clock = node.create_publisher(Clock, "clock", 10)
        self._joints = node.create_publisher(JointState, task.robot.state_topic, 10)
        self._success = node.create_publisher(Bool, "task/success", 10)
        self._poses = {n: node.create_publisher(PoseStamped, f"task/{n}", 10) for n in task.poses}
        command_topic = task.robot.command_topic
        node.create_subscription(Float64MultiArray, command_topic, self._on_command, COMMAND_QOS)
        node.create_service(Trigger, "task/reset", self._on_reset)
        node.create_timer(self._simulator.timestep, self._tick)

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
        while not stop.requested:
            executor.spin_once(0.1)

    def _on_command(self, command: Float64MultiArray) -> None:
        torques = np.array(command.data)
        if torques.shape == self._torques.shape and np.isfinite(torques).all():
            limits = self._task.robot.max_torques.astype(float)
            self._torques = np.clip(torques, -limits, limits)
        else:
            cause = f"Command ignored. Send {len(self._torques)} finite torques in Nm."
            self._node.get_logger().error(cause, throttle_duration_sec=1)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._simulator.reset(self._rng)
        self._torques[:] = 0
        self._success.publish(Bool(data=False))
        response.success = True
        return response

    def _tick(self) -> None:
        task = self._task
        fields = task.layout.split(self._simulator.step(self._torques[None], substeps=1)[0])
        self._nanoseconds += round(self._simulator.timestep * 1e9)
        clock = Clock()
        clock.clock.sec, clock.clock.nanosec = divmod(self._nanoseconds, 1_000_000_000)
        self._clock.publish(clock)
        # Joint states go last, so that whoever acts on them already has this tick's poses.
        for name, publisher in self._poses.items():
            pose = PoseStamped()
            pose.header.stamp, pose.header.frame_id = clock.clock, task.robot.base_frame
            point, turn = pose.pose.position, pose.pose.orientation
            point.x, point.y, point.z = fields[name].tolist()
            turn.w, turn.x, turn.y, turn.z = self._simulator.orientations(name)[0].tolist()
            publisher.publish(pose)
        self._success.publish(Bool(data=bool(task.success(fields))))
        joints = JointState(
            name=list(task.robot.joint_names),
            position=fields["joint_position"].tolist(),
            velocity=fields["joint_velocity"].tolist(),
            effort=self._torques.tolist(),
        )
        joints.header.stamp = clock.clock
        self._joints.publish(joints)
