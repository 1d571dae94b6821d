"""Each device drives a simulated arm, on a made-up clock."""

import numpy as np
import pytest

from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.teleop.hand_input import HandInput
from arm_sim_bridge.teleop.steering import Steering

PERIOD = 0.05
PLACE = np.array([0.45, 0.1, 0.3])
STILL = np.zeros(3)


class Arm:
    def __init__(self):
        self.task = load_task("franka_push")
        self.simulator = Simulator(self.task, 1)
        self.observation = self.simulator.reset(np.random.default_rng(0))[0]
        self.steering = Steering(self.task.interface, self.task)
        self.kinematics = Kinematics(self.task.robot)
        self.input = HandInput(PERIOD)
        self.now = 0.0
        self.poses = [self.kinematics.hand_pose(self.observation[:7])]

    def drive(self, seconds, method=None, *arguments):
        for _ in range(round(seconds / PERIOD)):
            self.now += PERIOD
            if method:
                getattr(self.input, method)(self.now, *arguments)
            aim = self.input.aim(self.now, self.poses[-1])
            action = self.steering.action(self.observation, aim, 0)
            self.observation = self.simulator.step(action[None])[0]
            self.poses.append(self.kinematics.hand_pose(self.observation[:7]))

    @property
    def turn(self):
        return rotations.turn_between(self.poses[0][3:], self.poses[-1][3:])


@pytest.fixture
def arm():
    return Arm()


@pytest.mark.parametrize("unset", [None, np.zeros(4), rotations.IDENTITY])
def test_a_target_without_an_orientation_leaves_the_hand_as_it_points(arm, unset):
    arm.drive(2, "go_to", PLACE, unset)
    assert arm.poses[-1][:3] == pytest.approx(PLACE, abs=0.005)
    assert arm.turn == pytest.approx(STILL, abs=0.01)


def test_a_far_pose_is_reached_at_a_bounded_speed(arm):
    turn = np.array([0, -0.6, 1.4])
    orientation = rotations.multiply(rotations.from_vector(turn), arm.poses[0][3:])
    arm.drive(4, "go_to", PLACE, 3 * orientation)
    assert arm.turn == pytest.approx(turn, abs=0.02)
    assert arm.poses[-1][:3] == pytest.approx(PLACE, abs=0.005)
    arm.drive(0.5, "go_to", np.array([0, 1e308, 0]), np.array([0, 0, 0, 1e308]))
    poses = np.array(arm.poses)
    turns = rotations.turn_between(poses[:-1, 3:], poses[1:, 3:])
    assert np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1).max() < 0.8 * PERIOD
    assert np.linalg.norm(turns, axis=1).max() < 2.5 * PERIOD


@pytest.mark.parametrize(
    "turning",
    [("steer", STILL, np.array([0, 0, 0.75])), ("use_gamepad", [0, 0, 1, 0.5], [0] * 5 + [1])],
)
def test_a_turn_stops_when_it_is_let_go_and_later_moves_keep_it(arm, turning):
    arm.drive(1, *turning)
    arm.drive(0.6)
    turn = arm.turn
    assert turn == pytest.approx([0, 0, 0.75], abs=0.1)
    assert arm.poses[-1][:3] == pytest.approx(arm.poses[0][:3], abs=0.005)
    arm.drive(1, "steer", np.array([0.1, 0, 0]))
    arm.drive(1.5, "go_to", PLACE)
    assert arm.turn == pytest.approx(turn, abs=0.04)

    arm.input.reset()
    arm.input.go_to(arm.now, PLACE)
    assert arm.input.aim(arm.now, arm.poses[-1]).shape == (3,)


def test_the_move_button_never_turns_and_a_bad_orientation_lets_go(arm):
    arm.drive(0.5, "use_gamepad", [0, 1, 1, 1, 0, 1], [0, 0, 0, 0, 1, 1])
    assert arm.poses[-1][0] > arm.poses[0][0] + 0.05
    assert arm.turn == pytest.approx(STILL, abs=0.03)
    arm.input.go_to(arm.now, PLACE, np.array([np.nan, 0, 0, 1]))
    assert arm.input.aim(arm.now, arm.poses[-1]) is None
