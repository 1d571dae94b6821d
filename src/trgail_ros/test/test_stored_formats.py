"""What a released version stored must open in every later one. Never write format_1 again."""

import shutil
from pathlib import Path

import pytest

from arm_core import load_episodes, load_policy
from trgail_ros.cli.main import main

STORED = Path(__file__).with_name("format_1")


def test_the_dataset_and_the_policy_open():
    (episode,) = load_episodes(STORED / "demos.hdf5")
    assert (len(episode), episode.task, episode.outcome) == (20, "pusher", False)
    assert (episode.actions.sum(), episode.observations.sum()) == pytest.approx((61.1303, 103.0971))
    action = load_policy(STORED).act(episode.observations[0])
    assert action[:3] == pytest.approx([1.4296, 1.1305, 0.3036], abs=1e-3)


def test_the_run_resumes(trgail, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    job = trgail("train", "--resume", "--no-ros", "--out", ".", "--steps", 300).finish()
    assert "Done after 300 steps" in job.output


def test_the_bag_opens():
    (take,) = load_episodes(STORED / "bag")
    assert (take.name, take.task, take.outcome) == ("take 1", "franka_push", True)
    assert (len(take), take.observations.sum()) == pytest.approx((9, 10.60279))


def test_the_cloning_run_and_the_replay_run_resume(tmp_path, monkeypatch, capsys):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    main(["bc", "bag", "--out", "clone", "--preset", "clone/preset.yaml", "--resume"])
    assert load_policy("clone").task == "franka_push"
    main(
        [
            "train",
            "--resume",
            "--no-ros",
            "--out",
            "replay",
            "--demos",
            "demos.hdf5",
            "--steps",
            "200",
        ]
    )
    assert "Done after 200 steps" in capsys.readouterr().out
