"""Fit a policy to demonstrations by maximum likelihood."""

from collections.abc import Callable

import torch
from torch import Tensor

from arm_core.networks import GaussianPolicy, gaussian_log_density
from arm_core.optimiser import Adam

BATCH = 256
LEARNING_RATE = 3e-3


def clone(
    policy: GaussianPolicy,
    observations: Tensor,
    actions: Tensor,
    updates: int,
    input_noise: float,
    seed: int,
    check_stop: Callable[[], None],
) -> None:
    """`input_noise`, in standard deviations, keeps a few demos from being learned by heart."""
    generator = torch.Generator().manual_seed(seed)
    features, targets = policy.features(observations), policy.actions(actions)
    optimiser = Adam(policy.parameters())
    for update in range(updates):
        check_stop()
        rows = torch.randint(len(features), (BATCH,), generator=generator)
        noise = input_noise * torch.randn(BATCH, features.shape[1], generator=generator)
        mean = policy.mean(features[rows] + noise)
        loss = -gaussian_log_density(targets[rows], mean, policy.log_std).mean()
        optimiser.descend(loss, LEARNING_RATE * (1 - update / updates))
