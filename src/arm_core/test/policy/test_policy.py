import numpy as np
import onnx
import pytest
import torch
from scipy.stats import binomtest, norm

from arm_core import load_policy
from arm_core.policy.cloner import clone
from arm_core.policy.export import export_policy
from arm_core.policy.networks import Features, GaussianPolicy, Standardiser, gaussian_log_density
from arm_core.policy.optimiser import Adam
from arm_core.runs.evaluation import wilson_interval
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError

LAYOUT = Layout((("hand", 3), ("object", 3)), 2, "torque", 20.0, ("a", "b"))


def expert(observations):
    return 0.1 * (observations[:, :2] - observations[:, 3:5]) + 1


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    observations = 100 + 3 * torch.randn(500, 6)
    observations[:, 2] = 7  # a column that never varies
    features, actions = Features(LAYOUT, observations, True), expert(observations)
    policy = GaussianPolicy(features, Standardiser(actions), torch.full((2,), 3.0), (32,), "relu")
    clone(policy, observations, actions, 600, 0.0, 0, lambda: None)
    return policy


@pytest.fixture
def path(network, tmp_path):
    (tmp_path / "policy.onnx").write_bytes(export_policy(network, LAYOUT, "pusher"))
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


def test_our_adam_follows_torchs():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    our_adam, their_adam = Adam([ours]), torch.optim.Adam([theirs], lr=0.1)
    for _ in range(5):
        our_adam.descend(ours.pow(4).sum(), 0.1)
        their_adam.zero_grad()
        theirs.pow(4).sum().backward()
        their_adam.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(("successes", "episodes"), [(0, 10), (7, 10), (1000, 1000), (981, 1000)])
def test_the_interval_is_wilsons(successes, episodes):
    expected = binomtest(successes, episodes).proportion_ci(method="wilson")
    assert wilson_interval(successes, episodes) == pytest.approx(expected, abs=1e-6)
