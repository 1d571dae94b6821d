"""One network that tells success from pictures, and how it is trained."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from arm_core.policy.encoder import PictureEncoder
from arm_core.policy.onnx_graph import PolicyGraph, Value
from arm_core.policy.optimiser import Adam
from arm_core.policy.picture_store import PictureStore
from arm_core.spaces.fields import Field
from arm_core.success.made_up_failures import displace, patch

BATCH = 16  # successes, and as many failures
SUCCESS_WEIGHT = 4.0  # against the three kinds of failure together
LEARNING_RATE = 3e-3
DIRECTIONS = 16
HIGHEST_LOGIT = 8.0
MADE_UP_WEIGHT = 0.2  # of a made-up failure, since some of them do show a success


class SuccessNetwork(nn.Module):
    """Its logit falls with the distance from one point among the encoder's features.

    So success is a closed region. A plain linear head would take a push that goes too far for
    even more of a success.
    """

    def __init__(self, cameras: Sequence[Field]) -> None:
        super().__init__()
        self.encoder = PictureEncoder(cameras)
        self.offsets = nn.Linear(self.encoder.width, DIRECTIONS)

    def forward(self, prepared: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """Logits (N,). With a `generator` the pictures are varied at random, for training."""
        offsets = self.offsets(self.encoder(prepared, generator))
        return HIGHEST_LOGIT - offsets.square().sum(-1)

    def in_graph(self, graph: PolicyGraph) -> Value:
        """Logits (arms, 1)."""
        layer = self.offsets
        points = self.encoder.in_graph(graph)
        offsets = graph.node("Gemm", points, layer.weight, layer.bias, transB=1)
        distance = graph.node("MatMul", offsets * offsets, torch.ones(DIRECTIONS, 1))
        return graph.node("Sub", HIGHEST_LOGIT, distance)


def train_network(
    network: SuccessNetwork,
    pictures: PictureStore,
    successes: Sequence[Tensor],
    failures: Sequence[Tensor],
    updates: int,
    generator: torch.Generator,
    check_stop: Callable[[], None],
) -> None:
    """`successes` and `failures` hold rows of `pictures`. Each of their groups weighs the same."""
    optimiser = Adam(network.parameters())
    for update in range(updates):
        check_stop()
        good = pictures[_draw(successes, BATCH, generator)]
        bad = pictures[_draw(failures, BATCH, generator)]
        made_up = [patch(good, bad, generator), displace(good[: BATCH // 2], generator)]
        logits = network(torch.cat([good, bad, *made_up]), generator)
        loss = (
            SUCCESS_WEIGHT * softplus(-logits[:BATCH]).sum()
            + softplus(logits[BATCH : 2 * BATCH]).sum()
            + MADE_UP_WEIGHT * softplus(logits[2 * BATCH :]).sum()
        ) / BATCH
        decay = (1 + math.cos(math.pi * update / updates)) / 2
        optimiser.descend(loss, LEARNING_RATE * decay)


def _draw(groups: Sequence[Tensor], count: int, generator: torch.Generator) -> Tensor:
    chosen = torch.randint(len(groups), (count,), generator=generator).tolist()
    shares = torch.rand(count, generator=generator).tolist()
    pairs = zip(chosen, shares, strict=True)
    return torch.stack([groups[group][int(share * len(groups[group]))] for group, share in pairs])
