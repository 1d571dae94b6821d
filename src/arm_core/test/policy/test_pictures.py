"""Policies that see: the file acts as the network does, in chunks, on pictures of any size."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy import picture_store
from arm_core.policy.augmentation import MOST_SHIFT, shift
from arm_core.policy.cloner import Cloner, DemoSteps, Schedule
from arm_core.policy.export import export_policy
from arm_core.policy.layers import seeded_weights
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.policy.optimiser import orthogonalise
from arm_core.policy.policy_file import Policy
from arm_core.policy.resizing import Resizer
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError

CAMERAS = (Field("front", "image", (101, 37, 3)), Field("grey", "image", (16, 16, 1)))
LAYOUT = Layout((Field.vector("obs", 3), *CAMERAS), 2)
SMALL = Architecture((32,), chunk=4, chunk_run=3, picture_size=16, output_gain=1.0)
BOUNDS = (torch.full((2,), -9.0), torch.full((2,), 9.0))


def random_episode(steps, seed=0):
    rng = np.random.default_rng(seed)
    images = {c.name: rng.integers(256, size=(steps, *c.shape), dtype=np.uint8) for c in CAMERAS}
    observations = rng.normal(size=(steps, 3)).astype(np.float32)
    actions = rng.normal(size=(steps, 2)).astype(np.float32)
    return Episode(LAYOUT, observations, actions, images=images)


def network_for(episode, architecture=SMALL):
    sample = torch.tensor(episode.observations), torch.tensor(episode.actions)
    with seeded_weights(0):
        return PolicyNetwork.for_sample(episode.layout, architecture, *sample, BOUNDS)


def test_the_file_carries_out_the_networks_chunk_and_looks_only_when_it_is_used_up():
    episode = random_episode(5)
    network = network_for(episode)
    with torch.no_grad():
        features = network.features(torch.tensor(episode.observations))
        seen = network.with_pictures(features, network.encoder.prepare(episode.images))
        chunk = network.actions.restore(network.head(seen).view(5, 4, 2)).numpy()
    policy = Policy(export_policy(network, None))
    assert policy.cameras == {"front": (101, 37, 3), "grey": (16, 16, 1)}

    looks = []

    def look():
        looks.append(True)
        return episode.images

    for step in (0, 1, 2, 0):
        actions = policy.act(episode.observations, images=look)
        np.testing.assert_allclose(actions, chunk[:, step], atol=2e-3)
    assert len(looks) == 2
    policy.reset()
    np.testing.assert_allclose(
        policy.act(episode.observations, images=look), chunk[:, 0], atol=2e-3
    )
    one_arm = {name: pictures[2] for name, pictures in episode.images.items()}
    found = policy.act(episode.observations[2], images=one_arm)
    np.testing.assert_allclose(found, chunk[2, 0], atol=2e-3)


def test_a_missing_or_unfit_picture_is_refused():
    episode = random_episode(2)
    policy = Policy(export_policy(network_for(episode), None))
    front = episode.images["front"]
    with pytest.raises(InputError, match="needs the picture of camera 'front'"):
        policy.act(episode.observations)
    for wrong in (front[:, 1:], front / 255, front[0]):
        with pytest.raises(InputError, match=r"Give uint8 of shape \(2, 101, 37, 3\)"):
            policy.act(episode.observations, images={**episode.images, "front": wrong})


def test_resizing_takes_the_mean_of_each_area():
    pictures = np.random.default_rng(0).integers(256, size=(2, 8, 12, 3), dtype=np.uint8)
    means = pictures.reshape(2, 4, 2, 4, 3, 3).mean((2, 4))
    assert np.abs(Resizer((8, 12, 3), 4)(pictures).numpy() - means).max() <= 0.501


def test_each_shifted_picture_is_a_crop_of_its_own_padded_self():
    pictures = np.random.default_rng(0).integers(256, size=(30, 9, 9, 3), dtype=np.uint8)
    shifted = shift(torch.tensor(pictures), torch.Generator()).numpy()
    padded = np.pad(pictures, [(0, 0), *[(MOST_SHIFT, MOST_SHIFT)] * 2, (0, 0)], "edge")
    crops = np.lib.stride_tricks.sliding_window_view(padded, (9, 9), (1, 2))
    matches = (crops == shifted.transpose(0, 3, 1, 2)[:, None, None]).all((3, 4, 5))
    assert matches.any((1, 2)).all()
    assert matches.any(0).sum() > 4


def test_a_store_on_disk_equals_one_in_memory_and_leaves_no_file(tmp_path, monkeypatch):
    episodes = [random_episode(5), random_episode(3, seed=1)]
    encoder = network_for(episodes[0]).encoder
    in_memory = picture_store.PictureStore(encoder, episodes)
    monkeypatch.setattr(picture_store, "MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(picture_store, "BYTES_DECODED_AT_ONCE", 25_000)
    on_disk = picture_store.PictureStore(encoder, episodes, tmp_path)
    for store in (in_memory, on_disk):
        assert store[store.rows_of(episodes[1:])].equal(encoder.prepare(episodes[1].images))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("components", [1, 2])
def test_a_clone_learns_where_a_spot_is_from_pictures_alone(components):
    places = np.random.default_rng(0).integers(2, 12, size=(60, 2))
    pictures = np.zeros((60, 16, 16, 1), np.uint8)
    for picture, (row, column) in zip(pictures, places, strict=True):
        picture[row : row + 3, column : column + 3] = 255
    layout = Layout(CAMERAS[1:], 2)
    actions = (places - 7).astype(np.float32)
    episode = Episode(layout, np.zeros((60, 0), np.float32), actions, images={"grey": pictures})
    network = network_for(episode, replace(SMALL, chunk=2, chunk_run=1, components=components))
    Cloner(network, DemoSteps(network, [episode]), Schedule(80, 16, 0.01)).fit(
        range(80), torch.Generator()
    )
    found = Policy(export_policy(network, None)).act(episode.observations, images=episode.images)
    assert np.abs(found - actions).mean() < 0.5 * np.abs(actions).mean()


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muons_step_keeps_the_gradients_directions_and_evens_their_sizes(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    gradient = left * torch.logspace(0, -1.3, 6) @ right
    sizes = left.T @ orthogonalise(gradient) @ right.T
    torch.testing.assert_close(sizes, torch.eye(6), atol=0.35, rtol=0)
