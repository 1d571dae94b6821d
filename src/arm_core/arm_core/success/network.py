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
# In standard deviations of the successes' features, as a root mean square over all of them.
MOST_NOVELTY = 4.0
LEAST_SPREAD = 0.1  # about a pixel
SAMPLED_SUCCESSES = 256
MADE_UP_WEIGHT = 0.2  # of a made-up failure, since some of them do show a success


class SuccessNetwork(nn.Module):
    """Its logit falls with the distance from one point among the encoder's features.

    So success is a closed region. A plain linear head would take a push that goes too far for
    even more of a success. A picture far from every success that it has seen is refused as well.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, cameras: Sequence[Field]) -> None:
        super().__init__()
        self.encoder = PictureEncoder(cameras)
        self.offsets = nn.Linear(self.encoder.width, DIRECTIONS)
        self.register_buffer("centre", torch.zeros(self.encoder.width))
        self.register_buffer("spread", torch.ones(self.encoder.width))

    def forward(self, prepared: Tensor) -> Tensor:
        """Logits (N,)."""
        points = self.encoder(prepared)
        novelty = ((points - self.centre) / self.spread).square().mean(-1)
        return torch.minimum(self.learned_logits(points), MOST_NOVELTY**2 - novelty)

    def learned_logits(self, points: Tensor) -> Tensor:
        return HIGHEST_LOGIT - self.offsets(points).square().sum(-1)

    @torch.no_grad()
    def remember_successes(self, prepared: Tensor) -> None:
        points = self.encoder(prepared)
        self.centre = points.mean(0)
        self.spread = (points.var(0) + LEAST_SPREAD**2).sqrt()

    def in_graph(self, graph: PolicyGraph) -> Value:
        """Logits (arms, 1)."""
        layer = self.offsets
        points = self.encoder.in_graph(graph)
        offsets = graph.node("Gemm", points, layer.weight, layer.bias, transB=1)
        distance = graph.node("MatMul", offsets * offsets, torch.ones(DIRECTIONS, 1))
        deviations = (points - self.centre) / self.spread
        novelty = graph.node("ReduceMean", deviations * deviations, axes=[1])
        learned = graph.node("Sub", HIGHEST_LOGIT, distance)
        return graph.node("Min", learned, graph.node("Sub", MOST_NOVELTY**2, novelty))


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
        points = network.encoder(torch.cat([good, bad, *made_up]), generator)
        logits = network.learned_logits(points)
        loss = (
            SUCCESS_WEIGHT * softplus(-logits[:BATCH]).sum()
            + softplus(logits[BATCH : 2 * BATCH]).sum()
            + MADE_UP_WEIGHT * softplus(logits[2 * BATCH :]).sum()
        ) / BATCH
        decay = (1 + math.cos(math.pi * update / updates)) / 2
        optimiser.descend(loss, LEARNING_RATE * decay)
    network.remember_successes(pictures[_draw(successes, SAMPLED_SUCCESSES, generator)])


def _draw(groups: Sequence[Tensor], count: int, generator: torch.Generator) -> Tensor:
    chosen = torch.randint(len(groups), (count,), generator=generator).tolist()
    shares = torch.rand(count, generator=generator).tolist()
    pairs = zip(chosen, shares, strict=True)
    return torch.stack([groups[group][int(share * len(groups[group]))] for group, share in pairs])
