from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from scipy.stats import norm

from arm_core import load_policy
from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import Cloner, DemoSteps, Schedule
from arm_core.policy.export import export_policy
from arm_core.policy.layers import gaussian_log_density, seeded_weights
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.policy.optimiser import Adam
from arm_core.policy.policy_file import BetaChoice, Policy
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError

POSITIONS = (Field("hand", "position", (3,)), Field("object", "position", (3,)))
LAYOUT = Layout(POSITIONS, 2, "torque", 20.0, ("a", "b"))
POSE_LAYOUT = replace(LAYOUT, fields=(Field("hand", "pose", (7,)), Field("object", "pose", (7,))))
BOUNDS = (torch.full((2,), -3.0), torch.full((2,), 3.0))
ANY_BETA = BetaChoice(0, -2, 2, "given", "")


def expert(observations):
    return 0.1 * (observations[:, :2] - observations[:, 3:5]) + 1


def untrained(architecture, layout=LAYOUT, seed=0):
    with seeded_weights(seed):
        sample = (torch.randn(50, layout.obs_dim), torch.randn(50, 2))
        return PolicyNetwork.for_sample(layout, architecture, *sample, BOUNDS)


@pytest.fixture(scope="module")
def network():
    with seeded_weights(0):
        observations = 100 + 3 * torch.randn(500, 6)
        observations[:, 2] = 7  # a column that never varies
        actions = expert(observations)
        policy = PolicyNetwork.for_sample(
            LAYOUT, Architecture((32,)), observations, actions, BOUNDS
        )
    steps = DemoSteps(policy, [Episode(LAYOUT, observations.numpy(), actions.numpy())])
    Cloner(policy, steps, Schedule(600)).fit(range(600), torch.Generator().manual_seed(0))
    return policy


@pytest.fixture
def path(network, tmp_path):
    (tmp_path / "policy.onnx").write_bytes(export_policy(network, "pusher"))
    return tmp_path / "policy.onnx"


def test_the_file_takes_raw_observations_and_acts_like_the_demos(path, network):
    observations = np.random.default_rng(1).normal(100, 3, (50, 6)).astype(np.float32)
    observations[:, 2] = 7
    policy = load_policy(path.parent)
    actions = policy.act(observations)
    assert np.abs(actions - expert(observations)).mean() < 0.03
    np.testing.assert_allclose(actions, network(torch.tensor(observations)).detach(), atol=1e-4)
    np.testing.assert_allclose(policy.act(observations[0]), actions[0], atol=1e-4)
    assert (policy.layout, policy.task) == (LAYOUT, "pusher")


@pytest.mark.parametrize("layout", [LAYOUT, POSE_LAYOUT])
@pytest.mark.parametrize("components", [1, 3])
@pytest.mark.parametrize(("memory", "window"), [(0, 1), (5, 4)])
@torch.no_grad()
def test_the_graph_computes_what_torch_does(layout, components, memory, window):
    architecture = Architecture((8, 8), "tanh", True, True, memory, window, components, 1.0)
    network = untrained(architecture, layout)
    content = export_policy(network, None, ANY_BETA)
    onnx.checker.check_model(content, full_check=True)
    policy = Policy(content)
    for seed in range(2):  # The LSTM starts afresh in the second window.
        observations = torch.randn(window, 6, layout.obs_dim, generator=torch.manual_seed(seed))
        inputs = torch.nn.functional.pad(network.features(observations), (0, 1), value=0.7)
        if memory:
            inputs = torch.cat([inputs, network.lstm(inputs)[0]], dim=-1)
        means = network.head(inputs)
        if components > 1:
            mixture = means.view(window, 6, components, 3)
            likeliest = mixture[..., :1].argmax(2, keepdim=True)
            means = mixture[..., 1:].take_along_dim(likeliest, 2)[:, :, 0]
        found = [policy.act(rows.numpy(), beta=0.7) for rows in observations]
        np.testing.assert_allclose(found, network.clip(network.actions.restore(means)), atol=1e-5)


@pytest.mark.parametrize("memory", [0, 4])
def test_a_second_network_acts_exactly_where_beta_is_zero(memory):
    architecture = Architecture((8,), takes_beta=True, memory=memory, window=9, output_gain=1)
    first = untrained(architecture, seed=1)
    second = untrained(architecture, seed=2)
    observations = np.random.default_rng(0).normal(size=(3, 6))
    for beta, expected in ((0, second), (0.01, first)):
        both = Policy(export_policy(first, None, ANY_BETA, at_zero_beta=second))
        alone = Policy(export_policy(expected, None, ANY_BETA))
        for observation in observations:
            assert both.act(observation, beta).tolist() == alone.act(observation, beta).tolist()


def test_a_policy_finds_its_fields_by_name_in_a_wider_observation(path):
    observation = np.random.default_rng(0).normal(100, 3, 6)
    policy = load_policy(path)
    expected = policy.act(observation)
    wider = replace(LAYOUT, fields=(POSITIONS[1], Field.vector("more", 2), POSITIONS[0]))
    assert policy.observe_within(wider) == []
    assert policy.act(np.r_[observation[3:], 9, 9, observation[:3]]).tolist() == expected.tolist()
    assert policy.observe_within(replace(wider, rate=5.0)) == ["rate in Hz is 20.0, not 5.0"]
    assert "observation width" in policy.observe_within(replace(LAYOUT, fields=POSITIONS[:1]))[0]


def test_actions_stay_within_the_limits_far_from_the_demos(path):
    assert np.abs(load_policy(path).act(np.array([1e6, -1e6, 0, -1e6, 1e6, 0]))).max() <= 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((np.zeros(5),), "Give 6 values"), ((np.full(6, np.nan),), "NaN"), ((np.zeros(6), 2), "β")],
)
def test_bad_observations_give_no_action(path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        load_policy(path).act(*arguments)


def test_cut_foreign_and_newer_files_are_refused(path):
    model = onnx.load(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cut short"):
        load_policy(path)
    for metadata, cause in (({}, "not a trgail policy"), ({"trgail_format_version": "9"}, "newer")):
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, path)
        with pytest.raises(InputError, match=cause):
            load_policy(path)


def test_log_density_is_the_normal_one_up_to_a_constant():
    values, mean, log_std = torch.tensor([[1.0, -2], [0.5, 0], [0.2, -1]])
    expected = norm.logpdf(values, mean, log_std.exp()).sum() + np.log(2 * np.pi)
    assert gaussian_log_density(values, mean, log_std).item() == pytest.approx(expected, rel=1e-5)


@torch.no_grad()
def test_the_likelihood_is_that_of_a_mixture_of_gaussians():
    policy = untrained(Architecture((4,), components=2))
    policy.head[-1].weight.zero_()
    policy.head[-1].bias[:] = torch.tensor(
        [np.log(3), -1, -1, 0, 2, 2]
    )  # a logit and a mean, twice
    policy.log_std[:] = torch.tensor([[0.5], [2.0]]).log()
    found = policy.log_likelihood(torch.zeros(1, 1, 9), torch.full((1, 1, 2), 0.3)).item()
    density = 0.75 * norm.pdf(0.3, -1, 0.5) ** 2 + 0.25 * norm.pdf(0.3, 2, 2) ** 2
    assert found - np.log(2 * np.pi) == pytest.approx(np.log(density), abs=1e-5)


def test_no_window_crosses_into_another_episode():
    episodes = [
        Episode(LAYOUT, np.zeros((7, 6), np.float32), np.full((7, 2), number / 10, np.float32))
        for number in range(20)
    ]
    policy = untrained(Architecture((4,), memory=2, window=10))
    _, actions, within = DemoSteps(policy, episodes).draw(2000, torch.Generator())
    assert (actions == actions[0]).all()
    assert set(within.sum(0).tolist()) == set(range(1, 8))


def test_our_adam_follows_torchs():
    ours = torch.tensor([1.0, -2.0], requires_grad=True)
    theirs = torch.tensor([1.0, -2.0], requires_grad=True)
    our_adam = Adam([ours])
    their_adam = torch.optim.Adam([theirs], lr=0.1)
    for _ in range(5):
        our_adam.descend(ours.pow(4).sum(), 0.1)
        their_adam.zero_grad()
        theirs.pow(4).sum().backward()
        their_adam.step()
    torch.testing.assert_close(ours, theirs)
