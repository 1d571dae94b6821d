import numpy as np
import pytest
import torch

from arm_core import load_episodes
from arm_core.policy.cloner import stack_steps
from arm_sim_bridge.setups.task_loading import load_task
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Fit
from trgail_ros.training.cloning.cloning_report import describe_fit


def test_the_error_of_the_actions_is_that_of_the_policy():
    demos = load_episodes(load_task("pusher").shipped_demos)[:3]
    fit = Fit(demos, np.zeros(3), CloneSettings(layers=(32,), updates=50), seed=0)
    fit.run_to_the_end()
    observations, actions = stack_steps(demos)
    with torch.no_grad():
        errors = fit.policy.mean(fit.policy.features(observations)) - fit.policy.actions(actions)
    expected = errors.square().mean().sqrt().item()
    assert fit.losses[-1]["training_error"] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("loss", "error", "ending"),
    [(0.5, 0.3, "by 0.03."), (62, 0.42, "near its least."), (62, 0.7, "try fewer --steps.")],
)
def test_a_climbing_validation_loss_is_explained(loss, error, ending):
    first = {"steps": 500, "validation": 0, "validation_error": 0.39}
    last = {"steps": 4000, "validation": loss, "validation_error": error, "training_error": 0.03}
    assert describe_fit([first, last]).endswith(ending)
