"""Demos with pictures, and the replay learner that sees."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from arm_core import load_episodes, load_policy
from arm_core.datasets.episode import Episode
from arm_core.policy.graph_splitting import split_policy, with_picture_features
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.policy.policy_file import open_model, picture_input
from arm_core.runs.checkpoints import load_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.spaces.fields import Field
from arm_sim_bridge.setups.setup import resolve_arm
from arm_sim_bridge.tasks.franka_push import FrankaPush
from trgail_ros.algorithms.sight import Sight
from trgail_ros.training.evaluating import simulated_episodes
from trgail_ros.training.trgail import camera_rules, running
from trgail_ros.training.trgail.handover import leave_demos, take_demos
from trgail_ros.training.trgail.learned_success import judged_by
from trgail_ros.training.trgail.trainer import Trainer

VARIED_LOOKS = Path(__file__).parents[4] / "examples/varied_looks.yaml"
RECORD = ["expert", "--task", "franka_push", "--episodes", 2]
QUICK = """
clone_updates: 60
discriminator_updates: 1
replay: {batch: 16, warmup: 1}
sight: {first_updates: 5, refit_after: 1, refit_updates: 5, refit_rate: 0.02}
"""

pytestmark = pytest.mark.usefixtures("gl_library")


@pytest.fixture(autouse=True)
def few_arms(monkeypatch):
    monkeypatch.setattr(simulated_episodes, "RECORDING_ARMS", 2)


def test_pictures_are_recorded_beside_the_same_steps(run, refusal):
    run(*RECORD, "--out", "plain.hdf5")
    cameras = ["--cameras", "wrist", "--picture-size", 32]
    run(*RECORD, *cameras, "--vary", VARIED_LOOKS, "--out", "seen.hdf5")
    for plain, seen in zip(load_episodes("plain.hdf5"), load_episodes("seen.hdf5"), strict=True):
        assert np.array_equal(plain.actions, seen.actions)
        pictures = seen.images["wrist"][:]
        assert pictures.shape == (100, 32, 32, 3)
        assert not np.array_equal(pictures[0], pictures[-1])
    folder = RunFolder(Path())
    leave_demos(folder, load_episodes("seen.hdf5"))
    assert np.array_equal(take_demos(folder)[1].images["wrist"][:], pictures)
    assert "no camera 'top'" in refusal(*RECORD, "--cameras", "top")
    assert "needs --cameras" in refusal(*RECORD, "--picture-size", 96)


@pytest.fixture
def train(run, monkeypatch):
    """The start of a command for a tiny run, on a task with short episodes."""
    monkeypatch.setattr(FrankaPush, "horizon", 12)
    monkeypatch.setattr(Trainer, "write_report", lambda *_: None)
    run(*RECORD, "--cameras", "front", "wrist", "--out", "demos.hdf5")
    Path("quick.yaml").write_text(QUICK)
    return ["train", "--task", "franka_push", "--no-ros", "--preset", "quick.yaml"]


SEEING = ["--demos", "demos.hdf5", "--cameras", "front", "wrist"]


def test_a_run_that_sees_resumes_exactly_and_its_file_acts_as_it_learned(train, run, refusal):
    options = [*train, *SEEING, "--takeover-seconds", 5]
    run(*options, "--steps", 36, "--out", "whole")
    run(*options, "--steps", 12, "--out", "cut")
    with Path("cut/pictures.bin").open("ab") as file:
        file.write(b"of an episode after which the run was killed")
    run("train", "--resume", "--no-ros", "--steps", 36, "--out", "cut")
    for name in ("policy.onnx", "pictures.bin"):
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()

    policy = load_policy("whole")
    assert list(policy.layout.widths) == ["hand", "hand_velocity"]
    assert json.loads(run("eval", "whole", "--episodes", 2, "--json"))["episodes"] == 2

    # After the last refit, the buffer holds what the exported encoder makes of the stored pictures.
    stored = load_checkpoint(Path("whole/checkpoint.pt"))
    buffer = stored["learner"]["_extra_state"]
    pictures = np.fromfile("whole/pictures.bin", np.uint8).reshape(5, 13, 2, 64, 64, 3)[2, :-1]
    rows = buffer[0]["observations"].numpy()
    content = Path("whole/policy.onnx").read_bytes()
    inputs = {"beta": np.zeros((12, 1), np.float32), "state": np.zeros((12, 1), np.float32)}
    seen = {picture_input(name): pictures[:, index] for index, name in enumerate(policy.cameras)}
    whole = open_model(content).run(["action"], inputs | seen | {"obs": rows[:, :6]})
    behind = open_model(split_policy(content).behind_encoder).run(
        ["action"], inputs | {"obs": rows}
    )
    assert whole[0] == pytest.approx(behind[0], abs=1e-5)

    Path("cut/pictures.bin").write_bytes(b"")
    resume = ["train", "--resume", "--no-ros", "--out", "cut"]
    assert "cameras" in refusal(*resume, "--cameras", "wrist")
    assert "cut short" in refusal(*resume)
    assert "use --learner replay" in refusal(*train, *SEEING, "--learner", "ppo")
    assert "needs demos with pictures" in refusal(*train, "--cameras", "front")


def test_a_run_from_a_clone_begins_with_its_encoder_and_acts_like_it(train, run, refusal):
    cloning = ["--task", "franka_push", "--cameras", "front", "wrist", "--no-beta", "--steps", 20]
    run("bc", "demos.hdf5", *cloning, "--out", "clone")
    run(*train, "--from", "clone", "--steps", 0, "--out", "next")
    clone, started = (
        split_policy(Path(name, "policy.onnx").read_bytes()) for name in ("clone", "next")
    )
    assert all(map(np.array_equal, clone.encoder_weights, started.encoder_weights))

    env = resolve_arm("franka_push").with_cameras(["front", "wrist"]).simulate(2)
    observations = env.reset(0)
    actions = [
        load_policy(name).act(observations, images=env.pictures) for name in ("clone", "next")
    ]
    env.close()
    assert np.abs(actions[0] - actions[1]).max() < 0.2 * np.abs(actions[0]).max()
    assert "Leave out --cameras" in refusal(*train, "--from", "clone", "--cameras", "wrist")


def test_with_a_classifier_no_reward_comes_from_the_true_state(train, run, monkeypatch):
    class SeesSuccessEverywhere:
        cameras = (Field.image("wrist", 64, 64),)

        def reset(self):
            pass

        def judge(self, pictures):
            return np.array([pictures["wrist"].any()])

    for module in (running, camera_rules):
        monkeypatch.setattr(module, "load_classifier", lambda _: SeesSuccessEverywhere())
    Path("success.onnx").touch()
    run(*train, *SEEING, "--success", "success.onnx", "--steps", 12, "--out", "judged")
    stored = load_checkpoint(Path("judged/checkpoint.pt"))
    assert stored["history"]["iterations"][0]["success"] == 1  # No hand gets there in 12 steps.
    demos = load_episodes("demos.hdf5")
    assert not demos[0].success.any()
    assert judged_by(SeesSuccessEverywhere(), demos)[0].success.all()


@pytest.mark.parametrize("turns", [False, True])
def test_the_first_actor_acts_as_the_clone_that_trained_the_encoder(turns):
    setup = resolve_arm("franka_can").with_cameras(["wrist"]).without_tracker()
    view = setup.hand_view(turns)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20, view.layout.obs_dim)).astype(np.float32)
    actions = rng.uniform(view.lowest, view.highest, (20, len(view.lowest))).astype(np.float32)
    pictures = rng.integers(256, size=(20, 1, 64, 64, 3), dtype=np.uint8)
    bounds = (torch.tensor(view.lowest), torch.tensor(view.highest))
    architecture = Architecture((8, 8), output_gain=1.0)
    sight = Sight(view.layout, [Episode(view.layout, rows, actions)], bounds, architecture)

    layout = with_picture_features(view.layout, sight.encoder.width)
    seen = torch.tensor(np.hstack([rows, sight.encode(pictures)]))
    actor = PolicyNetwork.for_sample(layout, architecture, seen, torch.tensor(actions), bounds)
    sight.hand_over(actor)
    clone = sight.clone
    features = clone.with_pictures(clone.features(torch.tensor(rows)), torch.tensor(pictures))
    assert torch.allclose(actor.mean(actor.features(seen)), clone.mean(features), atol=1e-5)
