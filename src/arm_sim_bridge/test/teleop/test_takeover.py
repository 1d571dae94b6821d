import numpy as np
import pytest

from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_core.rollouts import roll_out
from arm_core.rollouts.hand_actions import WithHandActions
from arm_core.spaces.hand_view import HandView, hand_layout
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.environment import SimulatedArms
from arm_sim_bridge.sim.late_press import ArmWithLatePress
from arm_sim_bridge.teleop.scripted_operator import ScriptedArms
from arm_sim_bridge.teleop.scripted_takeovers import WithScriptedTakeovers
from arm_sim_bridge.teleop.steering import Steering
from arm_sim_bridge.teleop.takeover import Takeover

TASK = load_task("franka_can")
PERIOD = 1 / TASK.rate
HAND_POSE = Kinematics(TASK.robot).hand_pose
FAR = np.array([0.6, 0.3, 0.2])
TWISTING_WITH_FINGERS_CLOSED = np.r_[np.zeros(6), 0.05, 1]
LB, X = np.eye(8, dtype=int)[[4, 2]]


class Bench:
    """A simulated arm whose policy turns the wrist and grips."""

    def __init__(self, may_turn=True):
        self.arm = SimulatedArms(TASK)
        self.takeover = Takeover(TASK.interface, Steering(TASK.interface), may_turn)
        self.now = 0.0
        self.observation = self.arm.reset(0)[0]
        self.takeover.begin_episode(self.observation)

    @property
    def hand(self):
        return HAND_POSE(self.observation[:7])

    def run(self, steps, send=lambda: None):
        """The person's action in each step, or None."""
        actions = []
        for _ in range(steps):
            self.now += PERIOD
            send()
            own = self.takeover.action(self.now, self.observation, TWISTING_WITH_FINGERS_CLOSED)
            action = TWISTING_WITH_FINGERS_CLOSED if own is None else own
            self.observation = self.arm.step(action[None]).observations[0]
            actions.append(own)
        return actions


INPUTS = {
    "twist": lambda b: b.takeover.steer(b.now, np.array([0.1, 0, 0]), np.zeros(3)),
    "target": lambda b: b.takeover.go_to(b.now, b.hand[:3] + np.array([0.01, 0, 0])),
    "gamepad": lambda b: b.takeover.use_gamepad(b.now, [0, 0.3], LB),
}


@pytest.mark.parametrize("device", INPUTS)
def test_input_takes_the_arm_without_a_jump_and_only_a_release_hands_it_back(device):
    bench = Bench()
    bench.run(12)
    before = bench.hand
    actions = np.array(bench.run(8, lambda: INPUTS[device](bench)))
    assert np.abs(actions[0, :7]).max() < 0.03
    assert (actions[:, -1] == 1).all()
    assert bench.hand[0] - before[0] > 0.01
    assert np.linalg.norm(rotations.turn_between(before[3:], bench.hand[3:])) < 0.03

    bench.run(12)  # The input is lost.
    held = bench.hand
    assert bench.takeover.is_resting(bench.now)
    assert all(action is not None for action in bench.run(20))
    np.testing.assert_allclose(bench.hand, held, atol=0.003)

    bench.takeover.end_episode()
    bench.takeover.begin_episode(bench.observation)
    assert bench.takeover.is_resting(bench.now)
    bench.takeover.use_gamepad(bench.now, [], X)
    assert bench.run(1) == [None]


def test_idle_devices_neither_take_the_arm_nor_disturb_a_person():
    bench = Bench()
    takeover = bench.takeover
    rng = np.random.default_rng(0)

    def idle():
        takeover.steer(bench.now, rng.normal(0, 0.003, 3), rng.normal(0, 0.01, 3))
        takeover.go_to(bench.now, FAR + 0.005 * bench.now + rng.normal(0, 0.002, 3))
        takeover.use_gamepad(bench.now, [0.3, -0.2, 1, 0, 0.2], [0] * 8)
        takeover.grip(bench.now, 0.01)

    takeover.end_episode()
    bench.run(1, idle)
    takeover.begin_episode(bench.observation)
    bench.run(30, idle)
    bench.run(10)  # They drop out, and come back.
    bench.run(10, idle)
    for bad in (np.nan, np.inf):
        takeover.steer(bench.now, np.full(3, bad), np.zeros(3))
        takeover.go_to(bench.now, np.full(3, bad))
        takeover.grip(bench.now, bad)
    assert not takeover.is_taken

    above = np.r_[bench.hand[:2], 0.55]

    def page_and_idle():
        takeover.go_to(bench.now, above, np.zeros(4))
        idle()

    actions = np.array(bench.run(20, page_and_idle))
    np.testing.assert_allclose(bench.hand[:3], above, atol=0.01)
    assert (actions[:, -1] == 1).all()


def test_a_device_that_lies_far_away_moves_the_hand_only_as_it_is_moved():
    bench = Bench(may_turn=False)
    bench.takeover.end_episode()
    bench.takeover.go_to(bench.now, FAR)
    bench.takeover.begin_episode(bench.observation)
    before = bench.hand
    for rise in (0, 0.03, 0.08):
        place = FAR + np.array([0, 0, rise])
        bench.run(12, lambda place=place: bench.takeover.go_to(bench.now, place))
    np.testing.assert_allclose(bench.hand[:3] - before[:3], (0, 0, 0.05), atol=0.01)

    bench.takeover.release()
    assert bench.run(15, lambda: bench.takeover.go_to(bench.now, place)) == [None] * 15


def test_the_scripted_operator_corrects_a_stalled_arm_late_briefly_and_within_its_budget():
    supervised = WithScriptedTakeovers(ArmWithLatePress(TASK), TASK, seconds=5)
    env = WithHandActions(supervised, HandView(TASK.interface, hand_layout(TASK.layout, False)))
    rollouts = [roll_out(env, lambda _: np.zeros((1, 4), np.float32), seed) for seed in range(3)]
    (first,) = rollouts[0].episodes(env.layout)
    begins, ends = np.flatnonzero(np.diff(first.intervened))[:2] + 1
    assert 0.5 <= begins * PERIOD <= 0.7
    assert 0.6 <= (ends - begins) * PERIOD + 1e-9 <= 2
    assert (first.actions.any(axis=1) == first.intervened).all()
    assert first.actions[begins:ends, 2].mean() < -0.01  # down to the can, in the hand's layout
    assert sum(rollout.intervened.sum() for rollout in rollouts[:2]) == 5 * TASK.rate
    assert rollouts[2].intervened is None


def test_the_scripted_operator_leaves_a_good_policy_alone():
    env = WithScriptedTakeovers(ArmWithLatePress(TASK), TASK, seconds=60)
    rollout = roll_out(env, ScriptedArms(TASK, 1, np.random.default_rng(0)), seed=0)
    assert rollout.success[-1, 0]
    assert rollout.intervened is None


@pytest.mark.parametrize("name", ["franka_can", "franka_peg", "franka_upright"])
def test_a_script_recovers_from_a_missed_grasp(name):
    task = load_task(name)
    env = SimulatedArms(task)
    observations = env.reset(0)
    steering = Steering(task.interface)
    just_above = task.layout.split(observations[0])["object"][:3] + np.array([0, 0, 0.06])
    for _ in range(30):
        action = steering.action(observations[0], just_above, gripper=1)
        observations = env.step(action[None]).observations
    script = ScriptedArms(task, 1, np.random.default_rng(0))
    for _ in range(task.horizon):
        step = env.step(script(observations))
        observations = step.observations
        if step.success[0]:
            break
    assert step.success[0]
