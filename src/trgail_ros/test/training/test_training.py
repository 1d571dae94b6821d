"""The main job, as users run it."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arm_core import load_episodes, load_policy
from arm_core.rollouts import roll_out
from arm_core.runs.checkpoints import load_checkpoint
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.environment import SimulatedArms

EXAMPLES = Path(__file__).parents[4] / "examples"


def scalars(run, tag):
    return {
        e.step: e.value for e in EventAccumulator(str(run / "tensorboard")).Reload().Scalars(tag)
    }


@pytest.mark.long
def test_make_train_learns_what_cloning_cannot_and_says_so(trgail, start, tmp_path):
    dry_run = ["make", "--dry-run", "--no-print-directory", "-C", EXAMPLES.parent, "train"]
    # The ARGS of `make test` would be passed on.
    environment = {"PATH": os.environ["PATH"]}
    command = start(*dry_run, env=environment).finish().output.splitlines()[-1]
    job = trgail(*shlex.split(command)[1:]).finish()
    assert float(re.search(r"from ([\d.]+)% at the start", job.output)[1]) < 60
    assert re.search(r"success +[\d.]+% .* [\d,]+ steps/s", job.output)
    assert float(re.search(r"([\d.]+)% success on", job.output)[1]) >= 98
    assert not job.survivors()
    suggestion = job.output.splitlines()[-1].removeprefix("Next: ")
    result = json.loads(start(*shlex.split(suggestion), "--json").finish().output)
    assert result["episodes"] == 1000
    assert result["success_interval"][0] < result["success_rate"] >= 0.98
    assert -0.01 < result["trajectory_score"] <= 0
    assert max(scalars(tmp_path / "runs/pusher-1", "training/success").values()) > 0.8


@pytest.mark.usefixtures("no_animation")
def test_topics_change_nothing_and_two_runs_do_not_hear_each_other(trgail, run, small, tmp_path):
    options = ["train", *small, "--steps", 12_800, "--out"]
    for job in [trgail(*options, "a", "--seed", 1), trgail(*options, "b", "--seed", 2)]:
        job.finish()
    run(*options, "alone", "--seed", 1, "--no-ros")
    a, b, alone = ((tmp_path / out / "policy.onnx").read_bytes() for out in ("a", "b", "alone"))
    assert a == alone != b
    last = [load_checkpoint(tmp_path / out / "checkpoint.pt")["learner"] for out in ("a", "alone")]
    np.testing.assert_equal(*({key: v.numpy() for key, v in state.items()} for state in last))


@pytest.mark.long
@pytest.mark.usefixtures("no_animation")
def test_the_goal_of_another_nodes_success_topic_is_learned(trgail, start, tmp_path):
    start(sys.executable, EXAMPLES / "own_success_node.py", "--ros-args", "-r", "__ns:=/sim/mine")
    # The demos lead to the usual goal, so little imitation is the quick way to another.
    (tmp_path / "stop.yaml").write_text("{stop_at: 0.7, alpha: 0.05, arms: 192}")
    options = ["--namespace", "mine", "--success-topic", "judge/success", "--preset", "stop.yaml"]
    trgail("train", *options, "--out", "run").finish()
    rollout = roll_out(
        SimulatedArms(load_task("pusher"), 200), load_policy(tmp_path / "run").act, seed=0
    )
    assert (
        np.mean(np.linalg.norm(rollout.observations[-1, :, 17:19] - (0.6, -0.05), axis=1) < 0.06)
        > 0.6
    )
    assert rollout.success[-1].mean() < 0.1


@pytest.mark.usefixtures("no_animation")
def test_the_clone_is_kept_when_training_only_does_harm(run, tmp_path):
    (tmp_path / "wild.yaml").write_text(
        "{arms: 32, clone_updates: 400, max_kl: null, policy_rate: 1, critic_warmup: 0}"
    )
    options = ["train", "--no-ros", "--preset", "wild.yaml"]
    for steps in (0, 10_000):
        run(*options, "--out", steps, "--steps", steps)
    first, last = scalars(tmp_path / "10000", "validation/success").values()
    assert last < first
    assert (tmp_path / "0/policy.onnx").read_bytes() == (
        tmp_path / "10000/policy.onnx"
    ).read_bytes()


@pytest.mark.usefixtures("no_animation")
def test_an_experts_demos_can_be_learned_from(run, small, tmp_path):
    options = ["--task", "striker", "--episodes", 3]
    run("expert", *options, "--steps", 1, "--out", "few.hdf5")
    run("expert", "--policy", "runs/expert-striker-1", "--episodes", 60)
    few, many = (
        load_episodes(tmp_path / f) for f in ("few.hdf5", "runs/expert-striker-1/demos.hdf5")
    )
    assert (len(few), len(many), len(few[0]), few[0].task) == (3, 60, 100, "striker")
    np.testing.assert_array_equal(few[2].actions, many[2].actions)
    run("train", *small, "--task", "striker", "--demos", "few.hdf5", "--steps", 1, "--no-ros")
    assert load_policy(tmp_path / "runs/striker-1").task == "striker"


def test_the_report_shows_curves_and_motion_and_names_stay_text(run, small, tmp_path, open_page):
    name = "<img src=x onerror=alert(1)> it's #1: é"
    shutil.copy(load_task("thrower").shipped_demos, tmp_path / f"{name}.hdf5")
    options = ["--task", "thrower", "--demos", f"{name}.hdf5", "--out", name, "--steps", 5000]
    run("train", *small, *options, "--no-ros")
    page = open_page(tmp_path / name / "report.html")
    assert page.inner_text("h1") == name
    assert page.inner_text("#demos").endswith(f"{name}.hdf5")
    assert "6,400 steps" in page.inner_text("#summary")
    widths = page.eval_on_selector_all("img", "images => images.map(i => i.naturalWidth)")
    assert len(widths) == 2
    assert min(widths) >= 400
    frames = set()
    for _ in range(20):
        frames.add(page.locator("#animation").screenshot())
        page.wait_for_timeout(50)
    assert len(frames) > 3
