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
        self.weights = nn.ParameterList(
            (2 * torch.rand(MEMBERS, a, b) - 1) * (0.1 if b == 1 else 1) / a**0.5 for a, b in sizes
        )
        self.biases = nn.ParameterList(torch.zeros(MEMBERS, 1, b) for _, b in sizes)
        # Indexing a ParameterList is slow.
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        """(members, rows)."""
        values = torch.cat([features, actions], dim=1).expand(MEMBERS, -1, -1)
        for weight, bias in self._layers[:-1]:
            values = layer_norm(torch.baddbmm(bias, values, weight), bias.shape[-1:]).relu()
        weight, bias = self._layers[-1]
        return torch.baddbmm(bias, values, weight).squeeze(-1)
