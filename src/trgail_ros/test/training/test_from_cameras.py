"""Demos with pictures, and the replay learner that sees."""

from pathlib import Path

import numpy as np
import pytest

from arm_core import load_episodes
from trgail_ros.training.evaluating import simulated_episodes

VARIED_LOOKS = Path(__file__).parents[4] / "examples/varied_looks.yaml"
RECORD = ["expert", "--task", "franka_push", "--episodes", 2]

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
    assert "no camera 'top'" in refusal(*RECORD, "--cameras", "top")
    assert "needs --cameras" in refusal(*RECORD, "--picture-size", 96)
