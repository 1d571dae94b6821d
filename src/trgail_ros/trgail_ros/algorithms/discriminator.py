"""GAIL's discriminator and TRGAIL's reward."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from arm_core.policy.networks import mlp
from arm_core.policy.optimiser import Adam
from trgail_ros.algorithms.hyperparameters import Settings


def trgail_reward(log_d: Tensor, success: Tensor, alpha: float) -> Tensor:
    """α log D + (1 − α) R_task, where D is the probability that the pair is the expert's."""
    return alpha * log_d + (1 - alpha) * success


class Discriminator(nn.Module):
    """Tells the demos' state-action pairs from the policy's. Pairs come standardised."""

    def __init__(self, demo_pairs: Tensor, settings: Settings) -> None:
        super().__init__()
        self._demo_pairs, self._settings = demo_pairs, settings
        sizes = [demo_pairs.shape[1], *settings.discriminator_layers, 1]
        self.logit = mlp(sizes, settings.activation, output_gain=0.1)
        self.optimiser = Adam(self.logit.parameters())

    @torch.no_grad()
    def log_d(self, pairs: Tensor) -> Tensor:
        return logsigmoid(self.logit(pairs).squeeze(-1))

    def update(self, policy_pairs: Tensor, generator: torch.Generator) -> float:
        """Returns the last loss, which is log 2 while the two cannot be told apart."""
        settings, size = self._settings, self._settings.discriminator_batch
        signs = torch.cat([torch.ones(size), -torch.ones(size)])
        for _ in range(settings.discriminator_updates):
            pairs = torch.cat(
                [
                    source[torch.randint(len(source), (size,), generator=generator)]
                    for source in (self._demo_pairs, policy_pairs)
                ]
            )
            pairs += settings.discriminator_noise * torch.randn(pairs.shape, generator=generator)
            logits = self.logit(pairs.requires_grad_()).squeeze(-1)
            loss = -logsigmoid(signs * logits).mean()
            (slopes,) = torch.autograd.grad(logits.sum(), pairs, create_graph=True)
            penalty = settings.gradient_penalty * slopes.square().sum(-1).mean()
            self.optimiser.descend(loss + penalty, settings.discriminator_rate)
        return loss.item()
