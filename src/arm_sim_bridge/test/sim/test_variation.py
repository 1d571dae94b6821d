import numpy as np
import pytest

from arm_core.robot import rotations
from arm_core.rollouts.tracker_errors import Tracker
from arm_core.rollouts.variation import Variation
from arm_core.support.errors import InputError
from arm_core.support.settings_files import parse
from arm_sim_bridge.setups.setup import resolve_arm
from arm_sim_bridge.sim.simulator import Simulator

CAN = resolve_arm("franka_can")


def started(task, arms=4, **differences):
    simulator = Simulator(task, arms, variation=Variation(**differences))
    return simulator, task.layout.split(simulator.reset(np.random.default_rng(0)))


def hold(simulator, steps, gripper=0):
    actions = np.zeros((simulator.arms, simulator.task.layout.action_dim))
    actions[:, -1] = gripper
    for _ in range(steps):
        observations = simulator.step(actions)
    return simulator.task.layout.split(observations)


@pytest.mark.parametrize("scale", [0.7, 1.3])
def test_a_lying_bottle_of_another_width_and_mass_rests_on_the_table(scale):
    task = resolve_arm("franka_upright").task
    simulator, first = started(task, object_scale=scale, object_mass=3.0)
    assert first["object"][:, 2] == pytest.approx(0.025 * scale, abs=1e-6)
    assert hold(simulator, 10)["object"][:, :3] == pytest.approx(first["object"][:, :3], abs=1e-3)
    assert simulator.batch.get_model(0).body("object").mass == pytest.approx(0.3)


def test_joint_friction_and_the_grippers_speed_change_the_motion():
    def motion(**differences):
        simulator, first = started(CAN.task, **differences)
        for _ in range(4):
            last = CAN.layout.split(simulator.step(np.tile([0] * 6 + [0.01, 1], (4, 1))))
        turned = last["joint_position"][:, 6] - first["joint_position"][:, 6]
        return turned.mean(), last["gripper"].mean()

    nominal = motion()
    varied = motion(joint_friction=3.0, gripper_speed=2.0)
    assert varied[0] < 0.3 * nominal[0]
    assert varied[1] == pytest.approx(2 * nominal[1], rel=0.15)


def test_the_goal_and_the_hand_move_and_no_start_overlaps_or_is_solved():
    _, fields = started(CAN.task, arms=200, goal_offset=0.25, start_offset=0.05)
    goal_offsets = np.linalg.norm(fields["goal"] - (0.45, 0.2, 0), axis=1)
    hand_offsets = np.linalg.norm(fields["hand"] - (0.307, 0, 0.487), axis=1)
    assert goal_offsets == pytest.approx(0.25, abs=1e-6)
    assert hand_offsets == pytest.approx(0.05, abs=2e-3)
    assert not CAN.task.success(fields).any()
    # The walls' middles are 85 mm from the goal, and the can reaches 25 mm.
    along_walls = np.abs(fields["object"] - fields["goal"])[:, :2]
    is_in_a_wall = (np.abs(along_walls.max(1) - 0.085) < 0.02) & (along_walls.min(1) < 0.085)
    assert not is_in_a_wall.any()


def test_a_tracker_is_as_late_biased_noisy_and_gappy_as_asked():
    def reports(**differences):
        true = np.zeros((60, 50, 7))
        true[..., 0] = 0.01 * np.arange(60)[:, None]
        true[..., 3] = 1
        tracker = Tracker(Variation(**differences), np.random.default_rng(0), true[0], rate=20)
        return np.array([tracker.report(row) for row in true])[10:], true[10:]

    seen, true = reports(pose_delay=0.125)
    assert (true - seen)[..., 0] == pytest.approx(0.025)
    seen, true = reports(pose_bias=0.01)
    assert np.linalg.norm((seen - true)[..., :3], axis=-1) == pytest.approx(0.01)
    assert np.linalg.norm(rotations.to_vector(seen[..., 3:]), axis=-1) == pytest.approx(0.05)
    seen, true = reports(pose_noise=0.003)
    assert (seen - true)[..., :3].std() == pytest.approx(0.003, rel=0.05)
    seen, _ = reports(pose_dropout=0.3)
    assert (np.diff(seen[..., 0], axis=0) == 0).mean() == pytest.approx(0.3, abs=0.03)


def test_success_is_judged_on_the_true_state():
    variation = Variation(pose_bias=0.2)
    arms = CAN.simulate(4, variation=variation)
    env = CAN.with_tracker_errors(arms, variation)
    solved = env.reset(0)[0]
    solved[CAN.layout.columns["goal"]] = (0.45, 0.2, 0)
    solved[CAN.layout.columns["object"]] = (0.45, 0.2, 0.04)
    arms.reset_to(solved)
    step = env.step(np.zeros((4, 8)))
    assert step.success.all()
    assert CAN.task.success(CAN.layout.split(env.truth)).all()
    assert not CAN.task.success(CAN.layout.split(step.observations)).any()


def test_an_arm_that_forces_its_way_is_stopped_as_the_guard_would_stop_it():
    setup = resolve_arm("franka_peg")
    view = setup.hand_view(turns=True)
    env = setup.simulate(1)

    def height_after_lifting(steps_toward_the_hole):
        """The limits keep the hand off the table, so it pushes against the hole's wall."""
        observations = env.reset(0)
        for aim in ["down"] * 35 + ["hole"] * steps_toward_the_hole + ["up"] * 10:
            fields = setup.layout.split(observations[0])
            to_hole = fields["goal"][:3] - fields["hand"][:3]
            shift = {"down": (0, 0, -0.04), "hole": to_hole, "up": (0, 0, 0.04)}[aim]
            actions = view.arm_actions(np.array([[*shift, 0, 0, 0, 0]]), observations)
            observations = env.step(actions).observations
        return setup.layout.split(observations[0])["hand"][2]

    assert height_after_lifting(30) < 0.03
    assert height_after_lifting(0) > 0.1


@pytest.mark.parametrize(
    "content", [{"pose_noise": 3}, {"object_scale": [1.2, 0.8]}, {"friction": 0}, {"bias": 0.1}]
)
def test_a_wrong_difference_is_named(content):
    with pytest.raises(InputError, match=f"lab.yaml: .*{next(iter(content))}"):
        parse(Variation, content, "lab.yaml")
