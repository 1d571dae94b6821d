from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import trgail_ros
from arm_core import load_episodes, load_policy
from arm_core.datasets.hand_actions import in_hand_view, needs_turning
from arm_core.policy.start_ranges import start_problem, start_ranges
from arm_core.robot import rotations
from arm_core.rollouts.variation import Variation
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.setup import resolve_arm
from arm_sim_bridge.setups.task_loading import load_named_task

PUSH = resolve_arm("franka_push")
DRAWER = Path(__file__).parents[4] / "examples" / "drawer_task.py"

pytestmark = pytest.mark.xdist_group("one_clone")


@pytest.fixture(scope="module")
def pusher(tmp_path_factory):
    """A clone of the shipped demos of franka_push."""
    out = tmp_path_factory.mktemp("hand") / "run"
    demos = PUSH.task.shipped_demos
    return trgail_ros.clone(demos, task="franka_push", no_beta=True, steps=800, out=out).folder


@pytest.mark.parametrize(("task", "turns"), [("franka_can", False), ("franka_upright", True)])
def test_demos_as_hand_steps_command_the_same_motion(task, turns):
    setup = resolve_arm(task)
    demos = load_episodes(setup.task.shipped_demos)[:2]
    assert needs_turning(setup.interface, demos) == turns
    view = setup.hand_view(turns)
    demo = demos[0]
    (hand_demo,) = in_hand_view([demo], view)
    again = view.hand_actions(
        view.arm_actions(hand_demo.actions, demo.observations), demo.observations
    )
    assert np.abs(again - hand_demo.actions)[:, :3].mean() < 1e-3
    assert (again[:, -1] == demo.actions[:, -1]).all()
    assert np.abs(hand_demo.actions[:, :3]).max() > 0.02


def test_demos_that_turn_the_hand_get_rotation_though_the_task_does_not_observe_it():
    (demo, *_) = load_episodes(PUSH.task.shipped_demos)
    turned = demo.observations.copy()
    turned[:, 6] += np.linspace(0, 1, len(turned))
    assert needs_turning(PUSH.interface, [replace(demo, observations=turned)])


def test_a_policy_with_hand_actions_steps_the_released_environment(pusher):
    policy = load_policy(pusher)
    assert (policy.layout.action_kind, policy.layout.joints) == ("hand_delta", ())
    env = gym.make("arm_sim_bridge:ArmFrankaPush-v0")
    observation, _ = env.reset(seed=0)
    for _ in range(100):
        observation, *_, info = env.step(policy.act(observation))
    assert info["is_success"]


def test_it_runs_on_another_arm_that_fits_and_says_why_another_does_not(pusher, refusal):
    assert trgail_ros.evaluate(pusher, arm="ur5e", episodes=20).success_rate >= 0.7
    assert "start_pose: [" in refusal("eval", pusher, "--arm", "gen3")
    assert "start_pose: [" in refusal("run", pusher, "--robot", "gen3")
    assert "it has no gripper" in refusal("expert", "--task", "franka_can", "--arm", "iiwa")
    assert "takes torques" in refusal("train", "--task", "pusher", "--actions", "hand")
    assert "trgail expert" in refusal("train", "--task", "franka_can", "--arm", "xarm7")


def test_eval_varies_the_scene_only_when_asked_and_only_as_the_task_allows(pusher, tmp_path):
    blind = tmp_path / "blind.yaml"
    blind.write_text("pose_bias: [0.15, 0.2]\n")
    assert trgail_ros.evaluate(pusher, episodes=20).success_rate >= 0.7
    assert trgail_ros.evaluate(pusher, episodes=20, vary=blind).success_rate <= 0.2
    with pytest.raises(InputError, match="does not say that object_scale may vary"):
        load_named_task(str(DRAWER)).check_variation(Variation(object_scale=0.8))


def test_sensitivity_gives_a_table_and_a_plot(pusher):
    result = trgail_ros.evaluate(pusher, sensitivity=True, episodes=2)
    assert [amount for amount, _ in result.success["pose_delay"]] == [0.05, 0.1, 0.2, 0.4]
    assert result.plot.read_bytes().startswith(b"\x89PNG")
    worse = replace(
        result, nominal=1, success={"pose_bias": [(0.005, 0.95), (0.01, 0.5), (0.02, 1)]}
    )
    assert "5 mm of bias" in str(worse)


def test_a_scene_well_outside_the_training_range_is_named_with_where_to_put_it():
    setup = resolve_arm("franka_upright")
    layout = setup.layout
    starts = setup.simulate(100).reset(0)
    ranges = start_ranges(layout, starts[:30])
    assert not any(start_problem(ranges, layout, start) for start in starts)

    far = starts[0].copy()
    layout.split(far)["object"][1] = 0.25
    assert "Put it within x 0.4" in start_problem(ranges, layout, far)
    backward = starts[0].copy()
    layout.split(backward)["object"][3:] = rotations.from_vector((0, -np.pi / 2, 0))
    assert "Point its z axis within" in start_problem(ranges, layout, backward)


def test_a_clone_for_a_varied_scene_waits_for_its_fingers_to_meet_a_narrow_can(tmp_path):
    narrow = tmp_path / "narrow.yaml"
    narrow.write_text("object_scale: 0.8\n")
    quick = tmp_path / "quick.yaml"
    quick.write_text("{clone_updates: 1500, arms: 50}\n")
    options = {"task": "franka_can", "steps": 0, "preset": quick, "no_ros": True}
    run = trgail_ros.train(out=tmp_path / "run", **options)
    assert trgail_ros.evaluate(run.policy, episodes=20, vary=narrow).success_rate >= 0.6
