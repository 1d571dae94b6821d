"""The stand-in's trajectory controller and gripper, with the habits of the profile's driver."""

import math

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from arm_core.robot.gripper_goals import Goal
from arm_core.robot.limits import Ramp
from arm_core.spaces.layout import POSITION
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.sim_controllers import TrajectoryController
from arm_sim_bridge.safety.gripper_relay import GripperRelay
from arm_sim_bridge.safety.profile_check import CONTROLLER_REPORT, controller_parameters
from arm_sim_bridge.safety.winding import as_reported, wound_like
from arm_sim_bridge.sim.driver_habits import SpeedReflex, TorqueRate
from arm_sim_bridge.sim.gripper_driver import GripperDriver
from arm_sim_bridge.sim.simulator import Simulator

ACTIVE = "controller_active"  # a parameter. An inactive controller still subscribes.
REPORT_SECONDS = 1.0
REFLEX_LOOK_SECONDS = 0.01
REFLEX_SECONDS = 2.0  # for which commands are then ignored. A real arm waits for a person.


class StandinController(TrajectoryController):
    """It takes an endless joint for a revolute one, as a Gen3's does with an external cable."""

    def __init__(self, node: Node, simulator: Simulator) -> None:
        robot = simulator.task.robot
        self._robot = robot
        self._has_endless_joints = any(joint.wraps for joint in robot.joints)
        self._angles = simulator.batch.bind("qpos")[0, : len(robot.joints)]
        super().__init__(node, simulator)
        self._torque_rate = TorqueRate(simulator) if robot.max_torque_rate else None
        has_braking = any(joint.braking for joint in robot.joints)
        self._reflex = SpeedReflex(simulator) if has_braking and not robot.mock else None
        self._looked_at = -math.inf
        self._reflex_ends_at = -math.inf
        self._reported_at = -math.inf
        self._reports = node.create_publisher(DiagnosticArray, names.DIAGNOSTICS, 1)
        for name, value in (controller_parameters(robot) | {ACTIVE: True}).items():
            node.declare_parameter(name, value)
        self.reset_gripper()

    def reset(self) -> None:
        super().reset()
        self._ramp = Ramp(as_reported(self._robot, self._ramp.target))

    def reset_gripper(self) -> None:
        gripper = self._robot.gripper
        self._relay: GripperRelay | None = None
        if gripper and self._simulator.task.gripper:
            self._gripper = GripperDriver(self._drive, gripper)
            self._relay = GripperRelay(gripper, self._start_goal)

    def control(self, now: float) -> None:
        if self._reflex and now - self._looked_at >= REFLEX_LOOK_SECONDS:
            self._looked_at = now
            self._stop_if_too_fast(self._reflex.violator())
        super().control(now)
        if self._torque_rate and now < self._reflex_ends_at:
            # A real arm brakes. Under the limit its servos could swing for ever.
            self._torque_rate.lift()
        elif self._torque_rate:
            self._torque_rate.limit()
        if self._relay:
            goal = self._gripper.ended_goal(now)
            if goal:
                self._relay.finish(now, goal, is_done=True)
        if now - self._reported_at >= REPORT_SECONDS:
            self._reported_at = now
            self._report()

    def desired(self, now: float) -> tuple[Array, Array]:
        angles, speeds = super().desired(now)
        if self._has_endless_joints:
            angles = wound_like(self._robot, angles, self._angles)  # as the motors take them
        return angles, speeds

    def _aim(self, start: Array | None, target: Array, seconds: float) -> None:
        if self._is_active() and self._now >= self._reflex_ends_at:
            super()._aim(start, target, seconds)

    def _grip(self, value: float) -> None:
        if self._relay:
            self._relay.want(self._now, value)

    def _start_goal(self, goal: Goal) -> None:
        assert self._relay
        self._relay.accept(goal)
        self._gripper.start(self._now, goal)

    def _stop_if_too_fast(self, joint: str | None) -> None:
        if joint and self._now >= self._reflex_ends_at:
            self._node.get_logger().error(f"Reflex: {joint} neared its limit too fast.")
            self._reflex_ends_at = self._now + REFLEX_SECONDS
            self._ramp = Ramp(self._simulator.measure()[POSITION][0])

    def _is_active(self) -> bool:
        return bool(self._node.get_parameter(ACTIVE).value)

    def _report(self) -> None:
        """As the controller manager does."""
        state = "active" if self._is_active() else "inactive"
        status = DiagnosticStatus(
            name=f"controller_manager: {CONTROLLER_REPORT}",
            values=[KeyValue(key=f"{self._robot.controller}.state", value=state)],
        )
        self._reports.publish(DiagnosticArray(status=[status]))
