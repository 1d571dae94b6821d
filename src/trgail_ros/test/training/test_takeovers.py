from pathlib import Path

import numpy as np
import pytest
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import DemoSteps
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.runs.checkpoints import load_checkpoint
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout

pytestmark = pytest.mark.usefixtures("no_animation")


def test_the_scripted_operators_budget_outlasts_a_resume(run, refusal, tmp_path):
    (tmp_path / "quick.yaml").write_text("clone_updates: 1\nreplay: {batch: 8}\n")
    train = ["train", "--task", "franka_can", "--demo-count", 1, "--takeover-seconds", 4.5]
    assert "needs --no-ros" in refusal(*train)
    assert "use --learner replay" in refusal(*train, "--no-ros")
    assert "leave out --record" in refusal("train", "--record", "bag")
    one_arm = ["--no-ros", "--learner", "replay"]
    assert "no script" in refusal(*train, *one_arm, "--task", "pusher")

    def seconds():
        return load_checkpoint(Path("run/checkpoint.pt"))["history"]["takeover_seconds"]

    run(*train, *one_arm, "--preset", "quick.yaml", "--steps", 1, "--out", "run")
    assert 0 < seconds() <= 4
    assert "with --no-ros" in refusal("train", "--resume", "--out", "run")
    run("train", "--resume", "--no-ros", "--steps", 300, "--out", "run")
    assert seconds() == pytest.approx(4.5)


@pytest.mark.parametrize("shape", [{}, {"chunk": 3}, {"memory": 4, "window": 3}])
def test_cloning_draws_a_persons_steps_and_whole_demos_and_no_step_of_a_policy(shape):
    layout = Layout((Field.vector("state", 1),), 1)
    steps = np.arange(18, dtype=np.float32).reshape(3, 6, 1)
    marks = [np.array([0, 1, 1, 0, 0, 1], bool), np.zeros(6, bool), None]
    episodes = [
        Episode(layout, rows, rows, intervened=mark)
        for rows, mark in zip(steps, marks, strict=True)
    ]
    rows = torch.from_numpy(steps.reshape(-1, 1))
    bounds = (rows.amin(0), rows.amax(0))
    policy = PolicyNetwork.for_sample(layout, Architecture((4,), **shape), rows, rows, bounds)
    _, actions, _ = DemoSteps(policy, episodes).draw(2000, torch.Generator())
    drawn = policy.actions.restore(actions.reshape(-1, 1)).round().unique()
    assert drawn.tolist() == [1, 2, 5, *range(6, 18)]
