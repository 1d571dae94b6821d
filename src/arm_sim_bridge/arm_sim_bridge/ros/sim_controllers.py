"""The simulator's counterparts of ros2_control's controllers. Each holds its last command."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from arm_core.robot.limits import Ramp
from arm_core.spaces.arm_interface import joint_indices
from arm_core.spaces.layout import POSITION
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import LATEST_QOS, nanoseconds
from arm_sim_bridge.sim.drives import ServoDrive
from arm_sim_bridge.sim.simulator import Simulator


class EffortController:
    """As `forward_command_controller`."""

    def __init__(self, node: Node, simulator: Simulator) -> None:
        self._node = node
        self._simulator = simulator
        topic = simulator.task.robot.command_topic
        node.create_subscription(Float64MultiArray, topic, self._on_command, LATEST_QOS)

    def reset(self) -> None:
        """The simulator's own reset clears the torques."""

    def control(self, now: float) -> None:
        """The last torques stay applied."""

    def _on_command(self, command: Float64MultiArray) -> None:
        torques = np.array(command.data)
        limits = self._simulator.task.robot.max_torques
        if torques.shape == limits.shape and np.isfinite(torques).all():
            self._simulator.drive.torques[0] = np.clip(torques, -limits, limits)
        else:
            cause = f"Command ignored. Send {len(limits)} finite torques in Nm."
            self._node.get_logger().error(cause, throttle_duration_sec=1)


class TrajectoryController:
    """As `joint_trajectory_controller` with `interpolate_from_desired_state`, for one point.

    Another point may come first, at time zero. The move then starts there.
    """

    delay = 0.0  # s, before a command takes effect

    def __init__(self, node: Node, simulator: Simulator) -> None:
        assert isinstance(simulator.drive, ServoDrive)
        robot = simulator.task.robot
        self._node = node
        self._simulator = simulator
        self._drive = simulator.drive
        self._now = 0.0
        self._pending: deque[tuple[float, Callable[[], None]]] = deque()
        self.reset()
        node.create_subscription(JointTrajectory, robot.command_topic, self._on_command, LATEST_QOS)
        node.create_subscription(Float64, names.GRIPPER_COMMAND, self._on_gripper, LATEST_QOS)

    def reset(self) -> None:
        self._ramp = Ramp(self._simulator.measure()[POSITION][0])
        self._pending.clear()

    def control(self, now: float) -> None:
        """Set the motors for the next step of the physics. `now` is in simulated seconds."""
        self._now = now
        while self._pending and self._pending[0][0] <= now:
            _, act = self._pending.popleft()
            act()
        self._drive.follow(*self.desired(now + self._simulator.timestep / 2))

    def desired(self, now: float) -> tuple[Array, Array]:
        """Angles (rad) and speeds (rad/s)."""
        return self._ramp.sample(now)

    def _on_command(self, command: JointTrajectory) -> None:
        joints = self._simulator.task.robot.joint_names
        points = command.points
        times = [nanoseconds(point.time_from_start) / 1e9 for point in points]
        has_start = len(points) == 2 and 0 == times[0] < times[1]
        if (
            len(points) != 1 + has_start
            or sorted(command.joint_names) != sorted(joints)
            or any(len(point.positions) != len(joints) for point in points)
            or any(points[-1].velocities)
            or not np.isfinite([point.positions for point in points]).all()
        ):
            cause = f"Command ignored. Send one point at rest, with finite positions of {joints}."
            self._node.get_logger().error(cause, throttle_duration_sec=1)
            return
        order = joint_indices(command.joint_names, joints)
        poses = np.array([point.positions for point in points])[:, order]
        self._later(partial(self._aim, poses[0] if has_start else None, poses[-1], times[-1]))

    def _aim(self, start: Array | None, target: Array, seconds: float) -> None:
        if start is not None:
            self._ramp = Ramp(start)
        self._ramp.aim(target, self._now, seconds)

    def _on_gripper(self, value: Float64) -> None:
        self._later(partial(self._grip, value.data))

    def _grip(self, value: float) -> None:
        self._drive.grip(np.array([value]))

    def _later(self, act: Callable[[], None]) -> None:
        self._pending.append((self._now + self.delay, act))
