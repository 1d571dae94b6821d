import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from arm_core.datasets.episode import Episode
from arm_core.policy.export import export_policy
from arm_core.policy.policy_file import Policy
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError
from synergy_bc_ros.cloning.beta_choice import DemoBetas
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Fit
from synergy_bc_ros.cloning.splitting import split

LAYOUT = Layout.from_widths(2, 1)
SMALL = {"layers": (32, 32), "memory": 16, "updates": 500, "batch": 120, "learning_rate": 0.01}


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
    fit = Fit(episodes, betas, CloneSettings(**SMALL | settings), seed=0)
    fit.run_to_the_end()
    return Policy(export_policy(fit.policy, None, DemoBetas(betas).given(0)))


def test_beta_selects_the_demonstrator_where_plain_cloning_averages_them():
    signs = np.tile([1.0, -1.0], 10)
    episodes = episodes_of(lambda number, obs: signs[number] * obs[:, 0])
    policy = fitted(episodes, signs, beta_noise=0.2)
    obs = np.array([1.0, 0.0])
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


@given(st.integers(1, 300), st.integers(0, 99))
def test_the_split_is_by_episode_and_leaves_some_to_train_on(count, seed):
    trained, held_out = split(count, 0.1, seed)
    assert sorted([*trained, *held_out]) == list(range(count))
    assert len(held_out) == count // 10


@pytest.mark.parametrize("best", [-1.5, 0.0, 1.5])
def test_records_lead_to_the_beta_of_the_best_demos(best):
    betas = np.linspace(-2, 2, 41)
    unknown = np.full(41, np.nan)
    supported = DemoBetas(betas)
    miss = np.abs(betas - best)
    for basis, records in [
        ("outcomes", (1.0 * (miss < 0.35), unknown, miss)),
        ("outcomes", (np.ones(41), miss, unknown)),
        ("rewards", (unknown, unknown, -miss)),
    ]:
        choice = supported.by_records(*records)
        assert (choice.basis, choice.value) == (basis, pytest.approx(best, abs=0.15))
    unchecked = supported.by_records(unknown, unknown, np.ones(41))
    assert unchecked.basis == "unchecked"
    assert unchecked.value == 0
