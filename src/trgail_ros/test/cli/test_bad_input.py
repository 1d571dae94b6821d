"""Each gets a short error before any node starts, and nothing is written."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from arm_core.support.lookup import TASK_NAMES
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.cli.main import short_errors
from trgail_ros.options.preset_files import PRESETS
from trgail_ros.training.trgail.presets import load_settings


def write_demos(path, width=23, value=0.0):
    with h5py.File(path, "w") as file:
        file["observations"] = np.full((9, width), value)
        file["actions"] = np.zeros((9, 7))
        file["timeouts"] = np.zeros(9, bool)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "no demos in it"),
        (lambda path: path.write_text("1,2,3"), "not an HDF5 file"),
        (lambda path: path.write_bytes(load_task("pusher").shipped_demos.read_bytes()[:-9]), "cut"),
        (lambda path: write_demos(path, value=np.nan), "NaN"),
        (lambda path: write_demos(path, width=17), "observation width is 17, not 23"),
        (lambda path: path.symlink_to(load_task("striker").shipped_demos), "--task striker"),
    ],
)
def test_bad_demos(refusal, tmp_path, write, cause):
    write(tmp_path / "mine.hdf5")
    message = refusal("train", "--demos", "mine.hdf5")
    assert "mine.hdf5: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --task pushr", "Did you mean 'pusher'?"),
        ("train --alpha 2", "Use 0 to 1"),
        ("train --alpha nan", "Use 0 to 1"),
        ("train --seed -1", "--seed is -1"),
        ("train --demo-count 11", "holds 10 demos"),
        ("train --preset papr", "Did you mean 'paper'?"),
        ("train --namespace /real_arm", "goes under /sim"),
        ("train --success-topic a:=b", "--success-topic"),
        ("train --no-ros --success-topic mine", "--no-ros"),
        ("train --remote --learner replay", "--remote is for PPO"),
        ("sim --remote", "--namespace"),
        ("train --out taken", "already holds files"),
        ("train --out taken/policy.onnx/run", "cannot be made a folder"),
        ("train --exclude demo_77", "has no episode 'demo_77'"),
        ("eval taken --namespace a", "Leave out --namespace"),
        ("eval ~nobody_here", "no such file"),
        ("eval nowhere", "no such file"),
        ("eval taken", "not an ONNX model"),
        ("eval taken --episodes 0", "--episodes is 0"),
        ("expert --out taken/policy.onnx", "already exists"),
        ("expert --out nowhere/demos.hdf5", "no such folder"),
        ("sim --task nothing", "Choose from: pusher, striker, thrower"),
    ],
)
def test_bad_options(refusal, tmp_path, command, cause):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/policy.onnx").write_text("mine")
    assert cause in refusal(*command.split())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("dicsount: 0.9", "Did you mean 'discount'?"),
        ("discount: 2", "discount: Input should be less than or equal to 1"),
        ("arms: 1\narms: 2", "twice"),
        ("tasks:\n\tpusher: {}", "Indent with spaces"),
        ("task: {pusher: {arms: 3}}", "Did you mean 'tasks'?"),
        ("tasks: {thrower: {arm: 3}}", "Did you mean 'arms'?"),
        ("replay: {bach: 3}", "Did you mean 'batch'?"),
        ("arms: 16385", "less than or equal to 16384"),
        ("discriminator_batch: 1e9", "less than or equal to 65536"),
        ("#" * 1_000_001, "larger than 1 MB"),
        ("arms: [", "not valid YAML"),
        ("", "holds no settings"),
        ("tasks: {stricker: {arms: 3}}", "Did you mean 'striker'?"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_presets(refusal, tmp_path, content, cause):
    (tmp_path / "mine.yaml").write_text(content)
    message = refusal("train", "--preset", "mine.yaml")
    assert "mine.yaml: " in message
    assert cause in message


@pytest.mark.parametrize(
    "command",
    [
        "train --task pushr",
        "run nowhere",
        "check --robot fr4",
        "train --preset x",
        "bc . --seed -1",
    ],
)
def test_a_wrong_option_is_refused_before_numpy_is_loaded(start, command):
    job = start(sys.executable, "-X", "importtime", "-m", "trgail_ros", *command.split())
    assert job.wait() == 1
    assert "trgail: " in job.output
    assert " numpy\n" not in job.output


@pytest.mark.parametrize("task", TASK_NAMES)
def test_every_shipped_preset_is_valid_and_the_papers_has_its_protocol(task):
    found = {path.stem: load_settings(load_task(task), [path]) for path in PRESETS.glob("*.yaml")}
    paper = found["paper"]
    assert (paper.arms * 100, paper.max_steps, paper.alpha) == (2400, 7_200_000, 0.5)
    assert (paper.clone_updates, paper.max_kl, paper.stop_at, paper.keep) == (0, None, None, "last")
    assert (found["gail"].alpha, found["sparse"].alpha) == (1, 0)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (lambda: np.empty(2**57, np.uint8), "not enough memory"),
        (lambda: torch.empty(2**57, dtype=torch.uint8), "not enough memory"),
        (lambda: Path("/dev/full").write_text("policy"), "No space left on device"),
    ],
)
def test_what_the_machine_refuses_is_one_line(failure, message):
    with pytest.raises(SystemExit, match=f"trgail: .*{message}"), short_errors():
        failure()
