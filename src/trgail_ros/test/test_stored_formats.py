"""What a released version stored must open in every later one. Never write those files again."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import trgail_ros
from arm_core import load_episodes, load_policy
from arm_core.datasets import export_lerobot
from arm_core.support.errors import InputError
from trgail_ros.cli.main import main

STORED = Path(__file__).with_name("format_1")
VARIANTS = Path(__file__).with_name("format_1_variants")  # of cloning runs, and a sweep

pytestmark = pytest.mark.usefixtures("no_animation")


def test_the_dataset_and_the_policy_open():
    (episode,) = load_episodes(STORED / "demos.hdf5")
    assert (len(episode), episode.task, episode.outcome) == (20, "pusher", False)
    assert (episode.actions.sum(), episode.observations.sum()) == pytest.approx((61.1303, 103.0971))
    action = load_policy(STORED).act(episode.observations[0])
    assert action[:3] == pytest.approx([1.4296, 1.1305, 0.3036], abs=1e-3)


def test_the_run_resumes(run, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    said = run("train", "--resume", "--no-ros", "--out", ".", "--steps", 300)
    assert "Done after 300 steps" in said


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


def test_a_run_that_has_no_step_left_keeps_its_stored_policy(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    trgail_ros.train(resume=True, no_ros=True, out=tmp_path, demos=tmp_path / "demos.hdf5")
    assert (tmp_path / "policy.onnx").read_bytes() == (STORED / "policy.onnx").read_bytes()


@pytest.mark.parametrize(
    ("run", "options"), [("lstm", {"network": "lstm"}), ("mixture", {"head": "mixture"})]
)
def test_a_cloning_checkpoint_gives_the_policy_that_it_gave_then(
    run, options, tmp_path, monkeypatch
):
    """Their arm has three joints, whose angles format 1 took for a position."""
    monkeypatch.chdir(shutil.copytree(VARIANTS, tmp_path / "copy"))
    trgail_ros.clone("three_joints.hdf5", preset="small.yaml", out=run, resume=True, **options)
    then = load_policy(VARIANTS / run)
    now = load_policy(run)
    assert now.metadata["trgail_format_version"] == "2"
    for observation in load_episodes("three_joints.hdf5")[0].observations:
        np.testing.assert_allclose(now.act(observation, 0.5), then.act(observation, 0.5), atol=1e-6)


def test_a_sweep_runs_none_of_its_finished_trials_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(VARIANTS, tmp_path / "copy"))
    main(["sweep", "sweep.yaml", "--out", "sweep"])
    assert "1 trials, of which 1 are finished" in capsys.readouterr().err
    assert Path("sweep/results.md").read_text() == (VARIANTS / "sweep/results.md").read_text()


def test_a_run_resumes_from_a_recording_that_is_now_read_differently(tmp_path, capsys):
    """A folder of changed values stands for a bag that the readers of format 1 misread."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (episode,) = load_episodes(STORED / "demos.hdf5")
    recording = tmp_path / "recording"
    export_lerobot(recording, [replace(episode, actions=episode.actions / 2)])
    with pytest.raises(InputError, match="other demos"):
        trgail_ros.train(resume=True, no_ros=True, out=tmp_path, demos=recording)
    config = tmp_path / "config.yaml"
    config.write_text(config.read_text().replace("path: demos.hdf5", f"path: {recording}"))
    for steps in (300, 400):
        assert trgail_ros.train(resume=True, no_ros=True, out=tmp_path, steps=steps).steps == steps
        assert "read these demos differently" in capsys.readouterr().err
