"""A pretrained encoder from a folder. This needs the `pretrained` extra."""

import numpy as np
import pytest
import torch

from arm_core.policy.export import export_policy
from arm_core.policy.network import Architecture, PolicyNetwork
from arm_core.policy.policy_file import Policy
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout

transformers = pytest.importorskip("transformers")


def test_the_file_holds_the_model_once_and_acts_as_the_network_does(tmp_path):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 512], depths=[1, 1])
    model = transformers.ResNetModel(config)
    model.save_pretrained(tmp_path)
    transformers.ConvNextImageProcessor().save_pretrained(tmp_path)

    cameras = (Field.image("front", 40, 50), Field.image("wrist", 32, 32))
    layout = Layout((Field.vector("obs", 3), *cameras), 2)
    architecture = Architecture((2,), "tanh", picture_size=32, pretrained=str(tmp_path))
    observations = torch.randn(3, 3)
    bounds = (torch.full((2,), -9.0), torch.full((2,), 9.0))
    network = PolicyNetwork.for_sample(
        layout, architecture, observations, torch.randn(3, 2), bounds
    )
    rng = np.random.default_rng(0)
    images = {c.name: rng.integers(256, size=(3, *c.shape), dtype=np.uint8) for c in cameras}
    with torch.no_grad():
        network.head[-1].weight.fill_(1)
        seen = network.with_pictures(
            network.features(observations), network.encoder.prepare(images)
        )
        expected = network.actions.restore(network.mean(seen))

    content = export_policy(network, None)
    np.testing.assert_allclose(
        Policy(content).act(observations, images=images), expected, atol=0.01
    )
    assert len(content) < 1.5 * 4 * model.num_parameters()
