"""PPO's two halves: a critic, and an actor whose every update is bounded in KL divergence."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.policy.layers import gaussian_log_density, mlp
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.optimiser import Adam
from arm_core.support.arrays import Array
from trgail_ros.algorithms.hyperparameters import Settings

LEARNING_RATE_FACTOR = 1.3
LEARNING_RATE_RANGE = (1e-6, 1e-2)
KL_SAMPLE_STRIDE = 13  # prime, so that the sample covers every arm and every step


def discount_rate(settings: Settings) -> float:
    """1 − γ. It has a floor, so that a reward that lasts for ever has a finite value."""
    floor = 0.001 if settings.judge_outcome else 0.01
    return max(1 - settings.discount, floor)


def advantages(
    rewards: Array, values: Array, discount: float, gae_lambda: float, is_taken: Array | bool = True
) -> Array:
    """GAE for rewards (T, arms) and values (T + 1, arms). Each episode's end is bootstrapped.

    `is_taken` (T, arms) is false after an episode's end.
    """
    result = (rewards + discount * values[1:] - values[:-1]) * is_taken
    for step in reversed(range(len(result) - 1)):
        result[step] += discount * gae_lambda * result[step + 1]
    return result


def gaussian_kl(mean: Tensor, log_std: Tensor, new_mean: Tensor, new_log_std: Tensor) -> Tensor:
    """KL(old ‖ new), as a mean over states."""
    spread = (2 * log_std).exp() + (mean - new_mean).square()
    return (new_log_std - log_std + spread / (2 * (2 * new_log_std).exp()) - 0.5).sum(-1).mean()


def minibatches(
    columns: list[Tensor], size: int, epochs: int, generator: torch.Generator
) -> Iterator[list[Tensor]]:
    rows = len(columns[0])
    count = max(round(rows / size), 1)
    for _ in range(epochs):
        for chosen in torch.randperm(rows, generator=generator).chunk(count):
            yield [column.index_select(0, chosen) for column in columns]


class Critic(nn.Module):
    def __init__(self, inputs: int, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.net = mlp([inputs, *settings.critic_layers, 1], settings.activation, output_gain=0.1)
        self.optimiser = Adam(self.net.parameters())
        # Returns are about this many times a reward, and the network works best near 1.
        self._scale = 0.25 / discount_rate(settings)

    def forward(self, features: Tensor) -> Tensor:
        return self.net(features).squeeze(-1) * self._scale

    def update(self, features: Tensor, returns: Tensor, generator: torch.Generator) -> float:
        """Returns the last loss."""
        settings = self._settings
        columns = [features, returns]
        batches = minibatches(columns, settings.minibatch, settings.critic_epochs, generator)
        for inputs, targets in batches:
            loss = nn.functional.mse_loss(self(inputs), targets)
            self.optimiser.descend(loss, settings.critic_learning_rate)
        return loss.item()


class Actor(nn.Module):
    learning_rate: Tensor

    def __init__(self, policy: PolicyNetwork, settings: Settings) -> None:
        super().__init__()
        self.policy = policy
        self._settings = settings
        self.optimiser = Adam(policy.parameters())
        self.register_buffer("learning_rate", torch.tensor(settings.policy_learning_rate))

    def update(
        self,
        features: Tensor,
        old_means: Tensor,
        actions: Tensor,
        advantage: Tensor,
        iteration: int,
        generator: torch.Generator,
        kl_share: float = 1.0,
    ) -> dict[str, float]:
        """One PPO update, within `kl_share` of the bound on KL divergence.

        Each tensor has a row for each step, and actions are standardised.
        """
        policy = self.policy
        settings = self._settings
        with torch.no_grad():
            old_weights = [weight.clone() for weight in policy.parameters()]
            old_log_std = policy.log_std.clone()
            old_log_density = gaussian_log_density(actions, old_means, old_log_std)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)

        columns = [features, actions, old_log_density, advantage]
        for batch in minibatches(columns, settings.minibatch, settings.policy_epochs, generator):
            self.optimiser.descend(self._clipped_loss(*batch), self.learning_rate.item())

        sample = slice(None, None, KL_SAMPLE_STRIDE)
        kl = self._bound_kl(
            features[sample], old_means[sample], old_log_std, old_weights, iteration, kl_share
        )
        return {
            "kl": kl,
            "exploration": policy.log_std.exp().mean().item(),
            "policy_rate": self.learning_rate.item(),
        }

    def _clipped_loss(
        self, features: Tensor, actions: Tensor, old_log_density: Tensor, advantage: Tensor
    ) -> Tensor:
        policy = self.policy
        clip = self._settings.clip
        log_density = gaussian_log_density(actions, policy.mean(features), policy.log_std)
        ratio = (log_density - old_log_density).clamp(max=10).exp()
        objective = torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)
        return -objective.mean() - self._settings.entropy * policy.log_std.sum()

    @torch.no_grad()
    def _bound_kl(
        self,
        features: Tensor,
        old_means: Tensor,
        old_log_std: Tensor,
        old_weights: list[Tensor],
        iteration: int,
        kl_share: float,
    ) -> float:
        """Take back as much of the update as exceeds the bound, and adapt the learning rate."""
        policy = self.policy
        settings = self._settings

        def divergence() -> float:
            return gaussian_kl(old_means, old_log_std, policy.mean(features), policy.log_std).item()

        kl = divergence()
        if settings.max_kl is None:
            return kl
        max_kl = kl_share * settings.max_kl / (1 + settings.kl_tightening * iteration)
        if kl > 0.8 * max_kl:
            self.learning_rate /= LEARNING_RATE_FACTOR
        elif kl < 0.4 * max_kl:
            self.learning_rate *= LEARNING_RATE_FACTOR
        self.learning_rate.clamp_(*LEARNING_RATE_RANGE)
        while kl > max_kl:
            kept_share = 0.95 * np.sqrt(max_kl / kl)  # KL grows with the square of a small step.
            for weight, old_weight in zip(policy.parameters(), old_weights, strict=True):
                weight.lerp_(old_weight, 1 - kept_share)
            kl = divergence()
        return kl
