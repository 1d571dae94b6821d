"""GAIL's discriminator and TRGAIL's reward."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from arm_core.policy.layers import mlp
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.optimiser import Adam
from trgail_ros.algorithms.hyperparameters import Settings


def trgail_reward(log_d: Tensor, success: Tensor, alpha: float) -> Tensor:
    """α log D + (1 − α) R_task, where D is the probability that the pair is the expert's."""
    return alpha * log_d + (1 - alpha) * success


@torch.no_grad()
def state_action_pairs(policy: PolicyNetwork, observations: Tensor, actions: Tensor) -> Tensor:
    """The policy's features beside the standardised actions, as the motors applied them."""
    applied = policy.actions(policy.clip(actions))
    return torch.cat([policy.features(observations), applied], dim=-1)


class Discriminator(nn.Module):
    """Tells the demos' state-action pairs from the policy's."""

    def __init__(self, demo_pairs: Tensor, settings: Settings) -> None:
        super().__init__()
        self.demo_pairs = demo_pairs
        self._settings = settings
        sizes = [demo_pairs.shape[1], *settings.discriminator_layers, 1]
        self.logit = mlp(sizes, settings.activation, output_gain=0.1)
        self.optimiser = Adam(self.logit.parameters())

    @torch.no_grad()
    def log_d(self, pairs: Tensor) -> Tensor:
        return logsigmoid(self.logit(pairs).squeeze(-1))

    def update(self, policy_pairs: Tensor, generator: torch.Generator) -> float:
        """Returns the last loss, which is log 2 while the two cannot be told apart."""
        settings = self._settings
        batch = settings.discriminator_batch
        labels = torch.cat([torch.ones(batch), -torch.ones(batch)])
        for _ in range(settings.discriminator_updates):
            demo_rows = torch.randint(len(self.demo_pairs), (batch,), generator=generator)
            policy_rows = torch.randint(len(policy_pairs), (batch,), generator=generator)
            pairs = torch.cat([self.demo_pairs[demo_rows], policy_pairs[policy_rows]])
            pairs += settings.discriminator_noise * torch.randn(pairs.shape, generator=generator)

            logits = self.logit(pairs.requires_grad_()).squeeze(-1)
            loss = -logsigmoid(labels * logits).mean()
            (gradients,) = torch.autograd.grad(logits.sum(), pairs, create_graph=True)
            penalty = settings.gradient_penalty * gradients.square().sum(-1).mean()
            self.optimiser.descend(loss + penalty, settings.discriminator_learning_rate)
        return loss.item()
