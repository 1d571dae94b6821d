import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence

from arm_core import load_episodes
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.environment import SimulatedArms
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Fit
from trgail_ros.algorithms.discriminator import Discriminator, trgail_reward
from trgail_ros.algorithms.on_policy import OnPolicyTrgail
from trgail_ros.algorithms.ppo import advantages, gaussian_kl
from trgail_ros.training.trgail.presets import load_settings

SMALL = {"arms": 8, "clone_updates": 50, "critic_warmup": 0, "minibatch": 200}


PUSHER = load_task("pusher")


def make_learner(demos=None, policy=None, **changes):
    demos = demos or load_episodes(PUSHER.shipped_demos)
    settings = load_settings(PUSHER, [], SMALL | changes)
    learner = OnPolicyTrgail(SimulatedArms(PUSHER, 8), demos, settings, 0, policy)
    if policy is None:
        learner.start()
    return learner


def weights_after_update(learner, spoil):
    experience = learner.collect(0)
    learner.update(replace(experience, rollout=spoil(experience.rollout)), 0)
    return torch.nn.utils.parameters_to_vector(learner.policy.parameters())


def test_advantages_of_a_hand_worked_case_bootstrap_the_time_out():
    rewards = np.array([[1.0], [2.0]])
    values = np.array([[1.0], [4.0], [10.0]])
    # The errors are 1 + 0.5·4 − 1 = 2 and 2 + 0.5·10 − 4 = 3.
    assert advantages(rewards, values, 0.5, 0.5).ravel().tolist() == [2 + 0.25 * 3, 3]


@pytest.mark.parametrize(("alpha", "expected"), [(1, [-2, -2]), (0, [0, 1]), (0.5, [-1, -0.5])])
def test_the_reward_is_the_papers(alpha, expected):
    reward = trgail_reward(torch.tensor([-2.0, -2.0]), torch.tensor([False, True]), alpha)
    assert reward.tolist() == expected


@given(st.integers(0, 1000))
def test_kl_agrees_with_torchs(seed):
    mean, log_std, new_mean, new_log_std = torch.randn(4, 3, generator=torch.manual_seed(seed))
    expected = kl_divergence(Normal(mean, log_std.exp()), Normal(new_mean, new_log_std.exp()))
    torch.testing.assert_close(gaussian_kl(mean, log_std, new_mean, new_log_std), expected.sum())


def test_d_is_the_probability_that_a_pair_is_the_experts():
    generator = torch.manual_seed(0)
    demos = torch.randn(200, 4) + 2
    others = torch.randn(200, 4) - 2
    discriminator = Discriminator(demos, load_settings(PUSHER))
    for _ in range(10):
        discriminator.update(others, generator)
    assert discriminator.log_d(others).mean() < math.log(0.3)
    assert math.log(0.7) < discriminator.log_d(demos).mean() < 0


def test_an_update_stays_within_the_kl_bound_whatever_the_learning_rate():
    def kl(max_kl):
        learner = make_learner(policy_rate=0.05, max_kl=max_kl)
        return learner.update(learner.collect(0), 0)["kl"]

    assert 0 < kl(0.01) <= 0.01 < 1 < kl(None)


def test_no_shaped_reward_is_read_from_the_environment_or_the_demos():
    demos = load_episodes(PUSHER.shipped_demos)
    plain = weights_after_update(make_learner(demos), lambda rollout: rollout)
    spoilt = weights_after_update(
        make_learner([replace(demo, rewards=demo.rewards * np.nan) for demo in demos]),
        lambda rollout: replace(rollout, rewards=rollout.rewards * np.nan),
    )
    assert torch.equal(plain, spoilt)


@pytest.mark.parametrize(("alpha", "heeds_success"), [(1, False), (0.5, True)])
def test_gail_alone_ignores_success(alpha, heeds_success):
    plain = weights_after_update(make_learner(alpha=alpha), lambda rollout: rollout)
    flipped = weights_after_update(
        make_learner(alpha=alpha), lambda rollout: replace(rollout, success=~rollout.success)
    )
    assert torch.equal(plain, flipped) != heeds_success


def test_ppo_can_go_on_from_the_network_that_bc_has_fitted():
    demos = load_episodes(PUSHER.shipped_demos)
    fit = Fit(demos, np.linspace(-1, 1, 10), CloneSettings(layers=(16,), updates=50), seed=0)
    fit.run_to_the_end()
    observations = demos[0].observations
    cloned = fit.policy(torch.tensor(observations)).detach().numpy()
    learner = make_learner(demos, fit.policy)
    np.testing.assert_array_equal(learner.act(observations), cloned)
    assert learner.update(learner.collect(0), 0)["kl"] > 0
    assert not np.array_equal(learner.act(observations), cloned)
