"""`bc --cameras`, at tiny sizes."""

import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from arm_core import load_episodes, load_policy
from arm_core.datasets import save_episodes
from arm_core.datasets.cameras import with_pictures
from arm_core.datasets.episode import Episode
from arm_core.datasets.fields import select_fields
from arm_core.policy.export import export_policy
from arm_core.spaces.hand_view import hand_layout
from arm_core.spaces.layout import Layout
from arm_sim_bridge.setups.task_loading import load_task
from synergy_bc_ros.cloning import sli_bc
from synergy_bc_ros.cloning.clone_settings import CameraCloneSettings
from synergy_bc_ros.cloning.pacing import at_pace
from synergy_bc_ros.cloning.step_weights import IDLE_WEIGHT, SWITCH_WEIGHT, step_weights
from trgail_ros import clone
from trgail_ros.training.cloning import learner

SERVE = """
import sys, numpy, arm_core
policy = arm_core.load_policy("run")
images = {name: numpy.zeros(shape, "uint8") for name, shape in policy.cameras.items()}
print(policy.act([0, 0], images=images).shape, "torch" in sys.modules)
"""


def with_noise_pictures(episode, rng):
    pictures = rng.integers(256, size=(len(episode), 12, 20, 3), dtype=np.uint8)
    return with_pictures(episode, {"front": pictures, "wrist": pictures[:, ::-1]})


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.yaml").write_text("layers: [16]\nupdates: 3\nbatch: 4\npicture_size: 16\n")


@pytest.fixture
def foreign(tmp_path):
    rng = np.random.default_rng(0)
    layout = Layout.of_vectors({"eef": 2, "object": 3}, 2)
    steps = rng.normal(size=(3, 9, 7)).astype(np.float32)
    episodes = [Episode(layout, rows[:, :5], rows[:, 5:]) for rows in steps]
    save_episodes(tmp_path / "foreign.hdf5", [with_noise_pictures(e, rng) for e in episodes])
    return "foreign.hdf5"


@pytest.fixture
def untracked(tmp_path):
    """Demos of franka_push from a lab without a tracker."""
    rng = np.random.default_rng(0)
    episodes = load_episodes(load_task("franka_push").shipped_demos)[:2]
    episodes = select_fields(episodes, ["joint_position", "joint_velocity", "hand"])
    save_episodes(tmp_path / "untracked.hdf5", [with_noise_pictures(e, rng) for e in episodes])
    return "untracked.hdf5"


def seen_by(result):
    return [field.name for field in load_policy(result.policy).layout.fields]


def test_a_policy_sees_an_objects_state_only_if_it_is_named_and_serves_without_torch(foreign):
    small = {"preset": "tiny.yaml", "cameras": ["wrist"]}
    assert seen_by(clone(foreign, out="run", **small)) == ["eef", "wrist"]
    assert seen_by(clone(foreign, fields=["object"], no_beta=True, **small)) == ["object", "wrist"]
    assert seen_by(clone(foreign, steps=1, no_beta=True)) == ["eef", "object"]
    assert subprocess.check_output([sys.executable, "-c", SERVE], text=True) == "(2,) False\n"


def test_beta_is_chosen_in_a_simulator_that_draws_the_policys_cameras(
    untracked, gl_library, monkeypatch
):
    monkeypatch.setattr(learner, "ARMS_FOR_CHOOSING_WITH_PICTURES", 4)
    result = clone(untracked, task="franka_push", cameras=["front"], preset="tiny.yaml")
    assert result.beta.basis == "rollouts"
    assert seen_by(result) == ["front", "hand", "hand_velocity"]

    policy = load_policy(result.policy)
    layout = load_task("franka_push").layout
    observations = np.tile(load_episodes(untracked)[0].observations[:1], (2, 1))
    poses = np.array([[0.0] * 6, [0.5] * 6])
    assert list(layout.widths)[-2:] == ["object", "goal"]
    images = {"front": np.zeros((2, 12, 20, 3), np.uint8)}
    actions = policy.act(np.c_[observations, poses], images=images)
    np.testing.assert_array_equal(actions[0], actions[1])


def test_a_resumed_fit_equals_an_unbroken_one(foreign, monkeypatch):
    monkeypatch.setattr(sli_bc, "UPDATES_PER_ROUND", 2)
    settings = CameraCloneSettings(layers=(8,), updates=4, batch=4, picture_size=16)
    arguments = (load_episodes(foreign), np.arange(3.0), settings, 0)
    unbroken = sli_bc.Fit(*arguments)
    unbroken.run_round()
    resumed = sli_bc.Fit(*arguments, deepcopy(unbroken.state()))
    unbroken.run_to_the_end()
    resumed.run_to_the_end()
    assert export_policy(resumed.policy, None) == export_policy(unbroken.policy, None)


def test_wrong_cameras_are_refused(foreign, untracked, refusal):
    assert "has no camera 'side'" in refusal("bc", foreign, "--cameras", "side")
    assert "Give it as --cameras" in refusal("bc", foreign, "--fields", "eef", "front")
    assert "Give --cameras too" in refusal("bc", foreign, "--encoder", "model")
    assert "no-model: " in refusal("bc", foreign, "--cameras", "front", "--encoder", "./no-model")
    with_task = ("bc", untracked, "--task", "franka_push", "--cameras", "front")
    assert "has no field 'thing'" in refusal(*with_task, "--fields", "thing")


def test_steps_round_a_grippers_switch_weigh_more_and_idle_ones_less():
    layout = load_task("franka_can").layout
    actions = np.zeros((50, layout.action_dim))
    actions[10:, -1] = 1
    episode = Episode(layout, np.zeros((50, layout.obs_dim)), actions, success=np.arange(50) >= 20)
    weights = step_weights([episode, replace(episode, success=None)])
    assert weights[[0, 10, 25, 49, 99]].tolist() == [1, SWITCH_WEIGHT, 1, IDLE_WEIGHT, 1]


def test_a_pace_slows_the_arm_but_not_the_gripper_nor_actions_of_an_unknown_kind():
    def slowed(layout):
        episode = Episode(layout, np.zeros((1, layout.obs_dim)), np.ones((1, layout.action_dim)))
        return at_pace([episode], 0.5)[0].actions[0].tolist()

    joints = load_task("franka_can").layout
    assert slowed(joints) == [0.5] * 7 + [1]
    assert slowed(hand_layout(joints, turns=False)) == [0.5] * 3 + [1]
    assert slowed(Layout.from_widths(2, 2)) == [1, 1]
