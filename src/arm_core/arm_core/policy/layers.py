"""The parts of which every network here is made."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from arm_core.support.seeds import Stream, derive_seed

Activation = Literal["tanh", "relu"]


def mlp(sizes: list[int], activation: Activation, output_gain: float = 1.0) -> nn.Sequential:
    """`sizes` are the widths of the input, of each hidden layer and of the output."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes[:-1]):
        layers.append(nn.Linear(inputs, outputs))
        layers.append(nn.ReLU(inplace=True) if activation == "relu" else nn.Tanh())
    output_layer = nn.Linear(sizes[-2], sizes[-1])
    with torch.no_grad():
        output_layer.weight *= output_gain
        output_layer.bias.zero_()
    return nn.Sequential(*layers, output_layer)


def gaussian_log_density(values: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """Of a diagonal Gaussian, summed over the last axis and without the constant term."""
    return -0.5 * ((values - mean) * (-log_std).exp()).square().sum(-1) - log_std.sum(-1)


@contextmanager
def seeded_weights(seed: int) -> Iterator[None]:
    """Layers made in the block start from this seed. torch's global generator is left as it was."""
    with torch.random.fork_rng([]):
        torch.manual_seed(derive_seed(seed, Stream.WEIGHTS))
        yield


def seeded_generator(
    seed: int, stream: Stream, index: int = 0, device: torch.device | None = None
) -> torch.Generator:
    return torch.Generator(device).manual_seed(derive_seed(seed, stream, index))


@torch.no_grad()
def move_toward(average: nn.Module, latest: nn.Module, share: float) -> None:
    """One step of an exponential moving average of weights."""
    for mean, weight in zip(average.parameters(), latest.parameters(), strict=True):
        mean.lerp_(weight, share)
