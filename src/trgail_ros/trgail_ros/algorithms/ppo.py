"""PPO's two halves: a critic, and an actor whose every update is bounded in KL."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.policy.networks import GaussianPolicy, gaussian_log_density, mlp
from arm_core.policy.optimiser import Adam
from arm_core.support.arrays import Array
from trgail_ros.algorithms.hyperparameters import Settings

RATE_CHANGE = 1.3
RATE_RANGE = (1e-6, 1e-2)
KL_SAMPLE_STRIDE = 13  # prime, so that the sample covers every arm and every step


def advantages(rewards: Array, values: Array, discount: float, gae_lambda: float) -> Array:
    """GAE for rewards (T, arms) and values (T + 1, arms). The time-out is bootstrapped."""
    result = rewards + discount * values[1:] - values[:-1]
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
    for _ in range(epochs):
        for chosen in torch.randperm(rows, generator=generator).chunk(max(round(rows / size), 1)):
            yield [column.index_select(0, chosen) for column in columns]


class Critic(nn.Module):
    def __init__(self, inputs: int, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.net = mlp([inputs, *settings.critic_layers, 1], settings.activation, output_gain=0.1)
        self.optimiser = Adam(self.net.parameters())
        # Returns are about this many times a reward, and the network works best near 1.
        self._scale = 0.25 / max(1 - settings.discount, 0.01)

    def forward(self, features: Tensor) -> Tensor:
        return self.net(features).squeeze(-1) * self._scale

    def update(self, features: Tensor, returns: Tensor, generator: torch.Generator) -> float:
        s = self._settings
        for x, target in minibatches([features, returns], s.minibatch, s.critic_epochs, generator):
            loss = nn.functional.mse_loss(self(x), target)
            self.optimiser.descend(loss, s.critic_rate)
        return loss.item()


class Actor(nn.Module):
    learning_rate: Tensor

    def __init__(self, policy: GaussianPolicy, settings: Settings) -> None:
        super().__init__()
        self.policy, self._settings = policy, settings
        self.optimiser = Adam(policy.parameters())
        self.register_buffer("learning_rate", torch.tensor(settings.policy_rate))

    def update(
        self,
        features: Tensor,
        old_mean: Tensor,
        actions: Tensor,
        advantage: Tensor,
        iteration: int,
        generator: torch.Generator,
    ) -> dict[str, float]:
        """One PPO update on standardised actions."""
        policy, s = self.policy, self._settings
        with torch.no_grad():
            old_weights = [weight.clone() for weight in policy.parameters()]
            old_log_std = policy.log_std.clone()
            old_density = gaussian_log_density(actions, old_mean, old_log_std)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        columns = [features, actions, old_density, advantage]
        for x, action, old, gain in minibatches(columns, s.minibatch, s.policy_epochs, generator):
            log_ratio = gaussian_log_density(action, policy.mean(x), policy.log_std) - old
            ratio = log_ratio.clamp(max=10).exp()
            objective = torch.min(ratio * gain, ratio.clamp(1 - s.clip, 1 + s.clip) * gain)
            loss = -objective.mean() - s.entropy * policy.log_std.sum()
            self.optimiser.descend(loss, self.learning_rate.item())
        sample = slice(None, None, KL_SAMPLE_STRIDE)
        max_kl = s.max_kl and s.max_kl / (1 + s.kl_tightening * iteration)
        return {
            "kl": self._bound(max_kl, features[sample], old_mean[sample], old_log_std, old_weights),
            "exploration": policy.log_std.exp().mean().item(),
            "policy_rate": self.learning_rate.item(),
        }

    @torch.no_grad()
    def _bound(
        self,
        max_kl: float | None,
        features: Tensor,
        old_mean: Tensor,
        old_log_std: Tensor,
        old_weights: list[Tensor],
    ) -> float:
        """Take back as much of the update as exceeds `max_kl`, and suit the next one's rate."""
        policy = self.policy

        def divergence() -> float:
            return gaussian_kl(old_mean, old_log_std, policy.mean(features), policy.log_std).item()

        kl = divergence()
        if max_kl is None:
            return kl
        if kl > 0.8 * max_kl:
            self.learning_rate /= RATE_CHANGE
        elif kl < 0.4 * max_kl:
            self.learning_rate *= RATE_CHANGE
        self.learning_rate.clamp_(*RATE_RANGE)
        while kl > max_kl:
            kept = 0.95 * np.sqrt(max_kl / kl)  # KL grows with the square of a small step
            for weight, old in zip(policy.parameters(), old_weights, strict=True):
                weight.lerp_(old, 1 - kept)
            kl = divergence()
        return kl
