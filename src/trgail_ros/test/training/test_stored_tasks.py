"""Demos, policies and runs name their task. That name alone must never run any code."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import trgail_ros
from arm_core import load_episodes, load_policy
from arm_core.datasets import save_episodes
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.cli.main import main

DRAWER = Path(__file__).parents[4] / "examples/drawer_task.py"
LEAVES_A_MARK = "open('it has run', 'w').close()\n"
PUSH = load_task("franka_push")

pytestmark = pytest.mark.usefixtures("no_animation")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("quick.yaml").write_text("{arms: 2, clone_updates: 1}")


def train(**options):
    return trgail_ros.train(no_ros=True, preset="quick.yaml", **{"steps": 0} | options)


@pytest.mark.parametrize("task", ["theirs.py", "theirs:Push-v0"])
def test_a_downloaded_policy_runs_no_code(task, write_policy, refusal, tmp_path):
    Path("theirs.py").write_text(LEAVES_A_MARK)
    write_policy(tmp_path / "policy.onnx", PUSH.layout, task)
    for command in ("eval", "run", "eval --robot standin", "expert --policy"):
        message = refusal(*command.split(), "policy.onnx")  # which also sees any new file
        assert message.startswith("trgail: policy.onnx: ")
        assert message.endswith(f"give --task {task}")


def test_downloaded_demos_run_no_code_and_bc_does_not_pass_their_task_on(capsys):
    Path("theirs.py").write_text(LEAVES_A_MARK)
    demos = load_episodes(PUSH.shipped_demos)[:2]
    save_episodes("demos.hdf5", [replace(demo, task="theirs.py") for demo in demos])
    main(["inspect", "demos.hdf5", "--json"])
    assert load_policy(trgail_ros.clone("demos.hdf5", steps=1).policy).task is None
    assert "theirs.py, which you have never named" in capsys.readouterr().err
    assert not Path("it has run").exists()


def test_a_downloaded_run_runs_no_code(refusal, tmp_path):
    Path("theirs.py").write_text(LEAVES_A_MARK)
    config = train(out="run").folder / "config.yaml"
    config.write_text(config.read_text().replace("task: pusher", f"task: {tmp_path}/theirs.py"))
    assert f"give --task {tmp_path}/theirs.py" in refusal("train", "--resume", "--out", "run")


def test_a_task_that_was_named_once_runs_in_later_jobs_and_an_edit_is_noticed(trgail):
    shutil.copy(DRAWER, "drawer.py")
    main(["expert", "--task", "drawer.py", "--episodes", "2", "--out", "demos.hdf5"])
    train(task="drawer.py", demos="demos.hdf5", out="run")
    assert "2 fresh episodes" in trgail("eval", "run", "--episodes", 2).finish().output

    Path("drawer.py").write_text(DRAWER.read_text().replace("< 0.01", "< 0.05"))
    resumed = trgail("train", "--resume", "--out", "run")
    assert resumed.wait() == 1
    assert "drawer.py or its robot has changed since the run began" in resumed.output


def test_resuming_finds_the_newest_run_of_the_task_whatever_its_folder_is_called():
    pusher = train(out="runs/mine")
    striker = train(task="striker", out="runs/pusher-on-monday")
    trgail_ros.clone(PUSH.shipped_demos, steps=1, out="runs/pusher-cloned")
    os.utime(pusher.folder / "config.yaml", (0, 0))
    assert train(resume=True, task="pusher").folder == pusher.folder
    assert train(resume=True).folder == striker.folder
