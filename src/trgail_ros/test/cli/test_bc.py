import json
from dataclasses import replace

import gymnasium
import h5py
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict

from arm_core import load_episodes, load_policy
from arm_core.datasets import save_episodes
from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import Layout
from arm_sim_bridge.setups.task_loading import load_task

LAYOUT = Layout.of_vectors({"goal": 2, "place": 2}, 2)


class Reach(gymnasium.Env):
    """Move a point to a goal. Success ends the episode."""

    dt = 0.1
    observation_space = Dict(goal=Box(-9, 9, (2,)), place=Box(-9, 9, (2,)))
    action_space = Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = {"goal": self.np_random.uniform(1, 2, 2), "place": np.zeros(2)}
        return self.state, {}

    def step(self, action):
        self.state["place"] = self.state["place"] + 0.2 * action
        success = np.linalg.norm(self.state["goal"] - self.state["place"]) < 0.3
        return self.state, -1.0, success, False, {"is_success": success}


gymnasium.register("Reach-v0", Reach, max_episode_steps=20)


def reaching(good, rng):
    """The good go straight to the goal, so their SLI is 1. The others circle round the start."""
    goal = rng.uniform(1, 2, 2)
    place = np.zeros(2)
    rows = []
    for step in range(15):
        action = goal - place if good else np.array([np.cos(step), np.sin(step)]) - place
        rows.append(np.r_[goal, place, action])
        place = place + 0.2 * action
    rows = np.array(rows, np.float32)
    return Episode(LAYOUT, rows[:, :4], rows[:, 4:])


@pytest.fixture
def demos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    episodes = [reaching(number % 3 == 0, rng) for number in range(45)]
    save_episodes(tmp_path / "mixed.hdf5", episodes)
    (tmp_path / "small.yaml").write_text("layers: [32, 32]\nupdates: 500\nbatch: 64\nrate: 1e-2\n")
    return episodes


def bc(run, source, out, *options):
    return run("bc", source, "--out", out, "--preset", "small.yaml", *options)


def test_rollouts_find_the_good_demos_and_beat_plain_cloning(demos, run, tmp_path, open_page):
    assert "in rollouts" in bc(run, "mixed.hdf5", "<b>sli", "--task", "Reach-v0")
    bc(run, "mixed.hdf5", "plain", "--task", "Reach-v0", "--no-beta")
    ours, plain = (json.loads(run("eval", out, "--json")) for out in ("<b>sli", "plain"))
    assert ours["success_rate"] >= 0.9 > 0.5 > plain["success_rate"]
    assert ours["seconds_to_success"] == pytest.approx(0.1 * ours["steps_to_success"])
    assert not ours["extrapolated"]
    assert json.loads(run("eval", "<b>sli", "--beta", 9, "--json"))["extrapolated"]
    assert "extrapolated" in run("eval", "<b>sli", "--beta", 9)
    assert load_policy("<b>sli").metadata["beta_basis"] == "rollouts"
    page = open_page(tmp_path / "<b>sli/report.html")
    assert page.inner_text("h1") == "<b>sli"
    assert page.evaluate("document.getElementById('curves').naturalWidth") > 500


def test_without_a_task_beta_comes_from_the_records_or_is_unchecked(demos, run, tmp_path, refusal):
    assert "unchecked" in bc(run, "mixed.hdf5", "bare")
    bc(run, "mixed.hdf5", "plain", "--no-beta")
    bare = load_policy("bare")
    observations = demos[0].observations
    np.testing.assert_array_equal(bare.act(observations), load_policy("plain").act(observations))
    errors = [np.abs(bare.act(observations, beta) - demos[0].actions).mean() for beta in (1.3, 0)]
    assert errors[0] < errors[1] / 2  # It still takes the β of the demos that go straight.
    assert "Name one with --task" in refusal("eval", "bare")
    circling_is_right = [replace(e, outcome=bool(n % 3)) for n, e in enumerate(demos)]
    save_episodes(tmp_path / "labelled.hdf5", circling_is_right)
    bc(run, "labelled.hdf5", "labelled")
    assert load_policy("labelled").beta < 0
    assert load_policy("labelled").metadata["beta_basis"] == "outcomes"


def test_an_interrupted_run_resumes_to_the_same_policy(demos, trgail, run, tmp_path, wait_until):
    options = ["mixed.hdf5", "--preset", "small.yaml", "--steps", 1500, "--out"]
    cut = trgail("bc", *options, "cut")
    wait_until((tmp_path / "cut/checkpoint.pt").exists)
    cut.press_ctrl_c()
    assert cut.wait() == 130
    assert not (tmp_path / "cut/policy.onnx").exists()
    run("bc", *options, "cut", "--resume")
    run("bc", *options, "whole")
    assert (tmp_path / "cut/policy.onnx").read_bytes() == (
        tmp_path / "whole/policy.onnx"
    ).read_bytes()


@pytest.mark.parametrize("case", ["one", "equal", "still joint", "short", "one never moves"])
def test_odd_demos_give_a_finite_policy(case, demos, run, tmp_path):
    first = demos[1]
    odd = {
        "one": [first],
        "equal": [first] * 12,
        "still joint": [replace(e, actions=e.actions * np.float32([1, 0]) + 3) for e in demos],
        "short": [*demos, Episode(LAYOUT, first.observations[:1], first.actions[:1])],
        "one never moves": [*demos, replace(first, actions=0 * first.actions)],
    }
    save_episodes(tmp_path / "odd.hdf5", odd[case])
    said = bc(run, "odd.hdf5", "run", "--steps", 30, "--network", "lstm", "--head", "mixture")
    assert ("do not differ in SLI" in said) == (case in ("one", "equal", "still joint"))
    actions = load_policy("run").act(first.observations)
    assert np.isfinite(actions).all()
    assert case != "still joint" or (actions[:, 1] == 3).all()


def test_bad_input_is_refused_before_anything_is_written(demos, refusal, run, tmp_path):
    save_episodes(tmp_path / "still.hdf5", [replace(e, actions=0 * e.actions) for e in demos])
    save_episodes(tmp_path / "nan.hdf5", demos)
    with h5py.File(tmp_path / "nan.hdf5", "r+") as file:
        file["data/demo_3/actions"][2, 1] = np.nan
    (tmp_path / "cut.hdf5").write_bytes((tmp_path / "mixed.hdf5").read_bytes()[:9000])
    (tmp_path / "typo.yaml").write_text("layer: [3]")
    bc(run, "mixed.hdf5", "run", "--steps", 1, "--no-beta", "--task", "Reach-v0")
    for expected, arguments in {
        "still.hdf5: no action changes": "bc still.hdf5",
        "demo_3: 'actions' holds NaN in row 2": "bc nan.hdf5",
        "cut.hdf5: cut short": "bc cut.hdf5",
        "Did you mean 'layers'": "bc mixed.hdf5 --preset typo.yaml",
        "These demos support": "bc mixed.hdf5 --beta 7",
        "does not fit pusher": "bc mixed.hdf5 --task pusher",
        "cannot make 'Raech-v0'": "bc mixed.hdf5 --task Raech-v0",
        "not rows of real numbers": "bc mixed.hdf5 --task CartPole-v1",
        "already holds files": "bc mixed.hdf5 --out run",
        "was started with method bc": "bc mixed.hdf5 --out run --resume",
        "holds a cloning run": "train --out run --resume --no-ros",
        "takes none": "eval run --beta 1",
    }.items():
        assert expected in refusal(*arguments.split())


def test_a_policy_of_chosen_fields_is_given_those_fields(demos, run, tmp_path):
    save_episodes(tmp_path / "good.hdf5", demos[::3])
    bc(run, "good.hdf5", "swapped", "--fields", "place", "goal")
    assert json.loads(run("eval", "swapped", "--task", "Reach-v0", "--json"))["success_rate"] >= 0.9
    bc(run, load_task("pusher").shipped_demos, "few", "--steps", 1, "--fields", "object", "hand")
    assert json.loads(run("eval", "few", "--episodes", 2, "--json"))["episodes"] == 2


def test_our_demos_keep_their_task(demos, run):
    bc(run, load_task("thrower").shipped_demos, "run")
    assert json.loads(run("eval", "run", "--episodes", 20, "--json"))["task"] == "thrower"


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("d4rl/hopper_medium-v2.hdf5", ["--task", "Hopper-v5"]),
        ("robomimic/mg_can_low_dim.hdf5", ["--fields", "object", "robot0_eef_pos"]),
        ("lerobot/apple_storage_v30", []),
    ],
)
def test_public_files_clone(source, options, shared_data, demos, run):
    bc(run, shared_data / source, "run", "--steps", 30, *options)
    policy = load_policy("run")
    assert policy.layout.action_dim == load_episodes(shared_data / source)[0].layout.action_dim
    if "--task" in options:
        assert json.loads(run("eval", "run", "--json", "--episodes", 2))["success_rate"] is None
