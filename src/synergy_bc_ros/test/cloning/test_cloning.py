import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from arm_core.datasets.episode import Episode
from arm_core.policy.policy_file import Policy
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError
from synergy_bc_ros.cloning.beta_choice import Supported
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Cloner, Steps
from synergy_bc_ros.cloning.splitting import split

LAYOUT = Layout.from_widths(2, 1)
SMALL = {"layers": (32, 32), "memory": 16, "updates": 500, "batch": 120, "rate": 0.01}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def episodes_of(act, count=20, steps=30):
    observations = np.random.default_rng(0).normal(size=(count, steps, 2)).astype(np.float32)
    return [
        Episode(LAYOUT, obs, act(number, obs)[:, None].astype(np.float32))
        for number, obs in enumerate(observations)
    ]


def fitted(episodes, betas, **settings):
    cloner = Cloner(episodes, betas, CloneSettings(**SMALL | settings), seed=0)
    cloner.fit()
    return Policy(cloner.export(Supported(betas).unchecked()))


def test_beta_selects_the_demonstrator_where_plain_cloning_averages_them():
    signs = np.tile([1.0, -1.0], 10)
    episodes = episodes_of(lambda number, obs: signs[number] * obs[:, 0])
    policy, obs = fitted(episodes, signs, beta_noise=0.2), np.array([1.0, 0.0])
    assert [policy.act(obs, beta)[0] for beta in (1, -1)] == pytest.approx([1, -1], abs=0.15)
    assert abs(fitted(episodes, 0 * signs).act(obs)[0]) < 0.4
    with pytest.raises(InputError, match=r"Use -1\.0 to 1\.0"):
        policy.act(obs, 1.5)


def test_a_mixture_takes_the_commoner_of_two_ways_and_not_their_mean():
    episodes = episodes_of(lambda number, obs: np.full(len(obs), 1.0 if number % 3 else -1.0))
    actions = fitted(episodes, np.zeros(20), head="mixture").act(episodes[1].observations / 2)
    assert np.median(actions) == pytest.approx(1, abs=0.05)
    assert np.abs(actions).min() > 0.9


def test_an_lstm_remembers_until_it_is_reset():
    episodes = episodes_of(lambda _, obs: np.r_[0, obs[:-1, 0]])
    policy = fitted(episodes, np.zeros(20), network="lstm", input_noise=0)
    first = policy.act(np.array([1.0, 0.0]))
    assert policy.act(np.zeros(2)) == pytest.approx(1, abs=0.2)
    policy.reset()
    assert policy.act(np.array([1.0, 0.0])) == first
    for _ in range(9):
        policy.act(np.ones(2))
    assert policy.act(np.array([1.0, 0.0])) == first  # a new window, as in training


def test_the_likelihood_is_that_of_a_mixture_of_gaussians():
    settings = CloneSettings(head="mixture", components=2, layers=(4,))
    policy = Cloner(episodes_of(lambda _, obs: obs[:, 0]), np.zeros(20), settings, 0).policy
    with torch.no_grad():
        policy.head[-1].weight.zero_()
        policy.head[-1].bias[:] = torch.tensor([np.log(3), -1, 0, 2])  # a logit and a mean, twice
        policy.log_std[:] = torch.tensor([[0.5], [2.0]]).log()
        found = policy.log_likelihood(torch.zeros(1, 1, 3), torch.full((1, 1, 1), 0.3)).item()
    density = 0.75 * norm.pdf(0.3, -1, 0.5) + 0.25 * norm.pdf(0.3, 2, 2)
    assert found - np.log(2 * np.pi) / 2 == pytest.approx(np.log(density), abs=1e-5)


def test_no_window_crosses_into_another_episode():
    episodes = episodes_of(lambda number, obs: np.full(len(obs), number), steps=7)
    policy = Cloner(episodes, np.zeros(20), CloneSettings(network="lstm"), 0).policy
    _, actions, within = Steps(policy, episodes, np.zeros(20)).draw(2000, torch.Generator())
    assert (actions == actions[0]).all()
    assert set(within.sum(0).tolist()) == set(range(1, 8))


@given(st.integers(1, 300), st.integers(0, 99))
def test_the_split_is_by_episode_and_leaves_some_to_train_on(count, seed):
    trained, held_out = split(count, 0.1, seed)
    assert sorted([*trained, *held_out]) == list(range(count))
    assert len(held_out) == count // 10


@pytest.mark.parametrize("best", [-1.5, 0.0, 1.5])
def test_records_lead_to_the_beta_of_the_best_demos(best):
    betas, unknown = np.linspace(-2, 2, 41), np.full(41, np.nan)
    supported, miss = Supported(betas), np.abs(betas - best)
    for basis, records in [
        ("outcomes", (1.0 * (miss < 0.35), unknown, miss)),
        ("outcomes", (np.ones(41), miss, unknown)),
        ("rewards", (unknown, unknown, -miss)),
    ]:
        choice = supported.by_records(*records)
        assert (choice.basis, choice.value) == (basis, pytest.approx(best, abs=0.15))
    unchecked = supported.by_records(unknown, unknown, np.ones(41))
    assert unchecked.basis == "unchecked"
    assert 1 < unchecked.value < 2
