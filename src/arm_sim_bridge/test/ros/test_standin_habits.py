"""The stand-in's habits, stepped by hand. Commands reach it through its real subscriptions."""

from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from arm_core.robot.contact import Contact
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.robot.profile_files import load_robot
from arm_sim_bridge.ros.contact_messages import watch_contact
from arm_sim_bridge.ros.endless_output import EndlessOutput
from arm_sim_bridge.ros.messages import LATEST_QOS, ControllerOutput, JointPicker
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.standin import Standin
from arm_sim_bridge.tasks.franka_can import GRASP_HEIGHT, FrankaCan
from arm_sim_bridge.tasks.franka_push import FrankaPush

FR3, IIWA, GEN3 = map(load_robot, ("fr3", "iiwa", "gen3"))
RATE = 200  # Hz


class Played:
    def __init__(self, node, executor, robot, task_class):
        task = task_class()
        task.robot = robot
        self.robot = robot
        self.standin = Standin(node, task, seed=0, rate=RATE, delay=0)
        self.simulator = self.standin._simulator
        self.output = ControllerOutput(node, robot)
        self.contact = watch_contact(node, robot)
        self.publishes = True
        self.states = []
        self.wrenches = []
        node.create_subscription(JointState, robot.state_topic, self.states.append, LATEST_QOS)
        if robot.contact and robot.contact.is_wrench:
            topic = robot.contact.topic
            node.create_subscription(WrenchStamped, topic, self.wrenches.append, LATEST_QOS)
        self._spinner = QuickSpinner(node, executor)
        self.run(0.05)

    def run(self, seconds):
        """Returns the true angles at each step."""
        angles = []
        for _ in range(round(seconds * RATE)):
            self._spinner.take(0)
            self.standin._step()
            if self.publishes:
                self.standin._publish(late=False)
            angles.append(self.angles)
        self._spinner.take(0)
        return np.array(angles)

    def move(self, target, seconds):
        self.output.move(target, seconds)
        return self.run(seconds + 0.3)

    def move_hand(self, point):
        solver = InverseKinematics(self.robot)
        self.output.move(solver.search(np.r_[point, solver.start_pose[3:]], self.angles), 1)
        self.run(1.2)

    @property
    def angles(self):
        return self.simulator.drive._angles[0].copy()

    def reported(self, field="position"):
        picker = JointPicker(self.robot.joint_names)
        return np.array([picker.pick(state, field) for state in self.states])


@pytest.fixture
def play(ros_node):
    return lambda robot, task_class=FrankaPush: Played(*ros_node, robot, task_class)


def test_the_fr3s_torque_changes_by_at_most_1000_nm_in_a_second(play):
    arm = play(FR3)
    arm.move(FR3.start + 0.06 * np.eye(7)[0], 0.05)
    efforts = arm.reported("effort")[:, 0]
    assert efforts.max() > 20
    assert np.abs(np.diff(efforts)).max() == pytest.approx(1000 / RATE, abs=0.15)


def test_the_fr3_stops_when_it_nears_the_end_of_a_joint_too_fast(play):
    arm = play(FR3)
    arm.move(FR3.start + 2.74 * np.eye(7)[0], 1.4)
    assert arm.move(FR3.start, 0.5)[-1, 0] > 2


@pytest.mark.parametrize("joint_3", [3.1, 3.2])
def test_a_gen3_with_an_external_cable_is_not_sent_a_whole_turn(play, joint_3):
    robot = replace(GEN3, start_pose=(0, 0.26, joint_3, -2.27, 0, 0.96, 1.57))
    arm = play(robot)
    output = EndlessOutput(arm.output.publisher, robot)
    desired = robot.start
    for change in [0.03] * 4 + [-0.03] * 8 + [0.03] * 4:
        target = desired + change * np.eye(7)[2]
        output.move(arm.reported()[-1], desired, target, 0.05)
        assert np.abs(arm.run(0.05) - target).max() < 0.08
        desired = target
    assert np.ptp(arm.reported()[:, 2]) > 6

    # One point on the other side of the wrap is what the controller takes for a turn.
    held = np.array(output._message.points[-1].positions)
    held[2] -= np.sign(held[2]) * 2 * np.pi
    assert np.ptp(arm.move(held, 2)[:, 2]) > 1


def test_a_blocked_iiwa_reports_its_commands_and_only_the_contact_topic_shows_it(play):
    arm = play(IIWA)
    assert arm.contact.excess() is None
    arm.move_hand((0.6, 0.3, -0.05))
    assert np.abs(arm.reported()[-1] - arm.angles).max() > 0.02
    assert arm.wrenches[-1].wrench.force.z > 40
    assert "presses on something" in arm.contact.excess()


def test_external_torques_can_be_the_contact_topic(play):
    contact = Contact("external_torques", "JointState", max_joint_torques=(5,) * 7)
    arm = play(replace(FR3, contact=contact))
    assert arm.contact.excess() is None
    arm.move_hand((0.5, 0.3, -0.03))
    assert "Nm in fr3_joint" in arm.contact.excess()


@pytest.mark.parametrize(("action_type", "holds"), [(None, True), ("GripperCommand", False)])
def test_the_franka_hand_holds_a_can_only_by_its_own_action(play, action_type, holds):
    arm = play(replace(FR3, gripper=replace(FR3.gripper, action_type=action_type)), FrankaCan)
    arm.publishes = False
    can = arm.simulator.measure()["object"][0]
    for height in (0.15, GRASP_HEIGHT):
        arm.move_hand((*can[:2], height))
    arm.output.grip(1)
    arm.run(1)
    arm.move_hand((*can[:2], 0.2))
    assert (arm.simulator.measure()["object"][0, 2] > 0.15) == holds
