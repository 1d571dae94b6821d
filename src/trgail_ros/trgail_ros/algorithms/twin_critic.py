"""Two action-value networks, computed as one."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

MEMBERS = 2


class TwinCritic(nn.Module):
    """Layer normalisation bounds what they make of actions that were never tried (RLPD)."""

    def __init__(self, inputs: int, layers: tuple[int, ...]) -> None:
        super().__init__()
        sizes = list(pairwise([inputs, *layers, 1]))
        self.weights = nn.ParameterList()
        self.biases = nn.ParameterList()
        for fan_in, fan_out in sizes:
            gain = 0.1 if fan_out == 1 else 1
            uniform = 2 * torch.rand(MEMBERS, fan_in, fan_out) - 1
            self.weights.append(uniform * gain / fan_in**0.5)
            self.biases.append(torch.zeros(MEMBERS, 1, fan_out))
        # Indexing a ParameterList is slow.
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        """The values, as (members, rows)."""
        values = torch.cat([features, actions], dim=1).expand(MEMBERS, -1, -1)
        for weight, bias in self._layers[:-1]:
            values = layer_norm(torch.baddbmm(bias, values, weight), bias.shape[-1:]).relu()
        weight, bias = self._layers[-1]
        return torch.baddbmm(bias, values, weight).squeeze(-1)
