"""The networks that the learners share."""

from itertools import combinations, pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from arm_core.spaces.layout import Layout

# In m, rad, rad/s or Nm. What barely varies in a few demos must not be magnified without end.
LEAST_SCALE = 0.1
LEAST_DELTA_SCALE = 0.02  # rad: a joint's step is far smaller than its angle
FEATURE_LIMIT = 10.0

Activation = Literal["tanh", "relu"]


def mlp(sizes: list[int], activation: Activation, output_gain: float = 1.0) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        last = nn.Linear(inputs, outputs)
        layers += [last, nn.ReLU(inplace=True) if activation == "relu" else nn.Tanh()]
    with torch.no_grad():
        last.weight *= output_gain
        last.bias.zero_()
    return nn.Sequential(*layers[:-1])


class Standardiser(nn.Module):
    """Shifts and scales columns by the statistics of a sample."""

    mean: Tensor
    scale: Tensor

    def __init__(self, sample: Tensor, least_scale: float = LEAST_SCALE) -> None:
        super().__init__()
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("scale", sample.std(0, correction=0).clamp(min=least_scale))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.scale

    def restore(self, standardised: Tensor) -> Tensor:
        return standardised * self.scale + self.mean


def action_standardiser(layout: Layout, actions: Tensor) -> Standardiser:
    deltas = layout.action_kind == "joint_delta"
    return Standardiser(actions, LEAST_DELTA_SCALE if deltas else LEAST_SCALE)


class Features(nn.Module):
    """Standardised observations, optionally with the offset between each two positions."""

    projection: Tensor

    def __init__(self, layout: Layout, sample: Tensor, offsets: bool) -> None:
        super().__init__()
        identity = torch.eye(layout.obs_dim)
        positions = [identity[:, layout.columns[name]] for name in layout.located]
        differences = [a - b for a, b in combinations(positions, 2)] if offsets else []
        self.register_buffer("projection", torch.cat([identity, *differences], dim=1))
        self.standardiser = Standardiser(sample @ self.projection)
        self.width = self.projection.shape[1]

    def forward(self, observations: Tensor) -> Tensor:
        features = self.standardiser(observations @ self.projection)
        return features.clamp(-FEATURE_LIMIT, FEATURE_LIMIT)


class GaussianPolicy(nn.Module):
    """A diagonal Gaussian over standardised actions, whose spread is the same in every state."""

    action_limit: Tensor
    action_floor: Tensor

    def __init__(
        self,
        features: Features,
        actions: Standardiser,
        action_limit: Tensor,
        hidden: tuple[int, ...],
        activation: Activation,
        action_floor: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.features, self.actions = features, actions
        self.register_buffer("action_limit", action_limit)
        floor = -action_limit if action_floor is None else action_floor
        self.register_buffer("action_floor", floor, persistent=False)
        self.mean = mlp([features.width, *hidden, len(action_limit)], activation, output_gain=0.01)
        self.log_std = nn.Parameter(torch.zeros(len(action_limit)))

    def forward(self, observations: Tensor) -> Tensor:
        """The deterministic action, in the layout's units."""
        return self.clip(self.actions.restore(self.mean(self.features(observations))))

    def clip(self, actions: Tensor) -> Tensor:
        return actions.clamp(self.action_floor, self.action_limit)


def gaussian_log_density(values: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """Summed over the last axis, without the constant term."""
    return -0.5 * ((values - mean) * (-log_std).exp()).square().sum(-1) - log_std.sum(-1)
