"""Configs, profiles and task files, as people really save them."""

import re
from pathlib import Path

import numpy as np
import pytest

from arm_core.robot.profile_files import load_robot
from arm_core.support.errors import InputError
from arm_core.support.lookup import profile_path
from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv
from arm_sim_bridge.setups.task_loading import load_named_task, load_task
from trgail_ros.options.preset_files import preset_path
from trgail_ros.sweeps.studies import read_studies
from trgail_ros.sweeps.trials import expand
from trgail_ros.training.trgail.presets import load_settings

DRAWER = Path(__file__).parents[4] / "examples/drawer_task.py"


@pytest.fixture
def save(tmp_path, monkeypatch):
    """As Windows would, in a home folder with spaces. Gives the path with `~`."""
    home = tmp_path / "Ann Lee"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))

    def save(name, text, encoding="utf-8-sig"):
        (home / name).write_text(text.replace("\n", " \n"), encoding, newline="\r\n")
        return f"~/{name}"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_preset(save, encoding):
    text = "policy_rate: 2e-3\nclip: 1\nmax_steps: 1e6\ntasks:\n  pusher: {arms: 5}\n"
    found = load_settings(
        load_task("pusher"), [preset_path(save("my preset.yaml", text, encoding))]
    )
    assert (found.policy_learning_rate, found.clip, found.max_steps, found.arms) == (
        0.002,
        1,
        10**6,
        5,
    )


def test_a_profile_and_one_that_extends_it(save):
    text = re.sub(r"(?<=\d)\.0\b", "", profile_path("fr3").read_text())
    parent = save("my arm.yaml", text)
    child = save("child.yaml", f"extends: {parent}\nsafety: {{limit_margin: 5e-2}}")
    assert load_robot(parent) == load_robot(child) == load_robot("fr3")
    with pytest.raises(InputError, match="Did you mean 'extends'"):
        load_robot(save("slip.yaml", "extend: fr3"))


def test_a_task_file(save):
    name = save("my drawer.py", DRAWER.read_text())
    saved, clean = (ArmVectorEnv(task) for task in (name, str(DRAWER)))
    np.testing.assert_array_equal(saved.reset(seed=0)[0], clean.reset(seed=0)[0])
    assert saved.task.digest == clean.task.digest


def test_a_sweep_and_the_files_that_it_names(save):
    def trials(text):
        path = Path(save("my sweep.yaml", text)).expanduser()
        (cell,) = expand(read_studies(path)["results"], path).values()
        return [trial.name for trial in cell]

    preset = save("my preset.yaml", "clip: 1")
    assert trials(f"steps: 1e3\npreset: {preset}") == trials(
        "steps: 1000\nvariants: {v: {clip: 1.0}}"
    )


def test_a_changed_task_file_is_another_trial_and_a_long_one_needs_fewer_arms(save):
    original = load_named_task(save("a.py", DRAWER.read_text()))
    longer = load_named_task(save("b.py", f"{DRAWER.read_text()}\n    horizon = 50_000\n"))
    assert original.digest != longer.digest
    with pytest.raises(InputError, match="128 arms of 50,000 steps are more than 5,000,000"):
        load_settings(longer, changes={"arms": 128})
