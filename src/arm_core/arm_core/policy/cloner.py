"""Fit a policy to demonstrations by maximum likelihood."""

from collections.abc import Callable

import torch
from torch import Tensor

from arm_core.policy.networks import GaussianPolicy, gaussian_log_density
from arm_core.policy.optimiser import Adam

BATCH = 256
LEARNING_RATE = 3e-3


def maximise_likelihood(
    optimiser: Adam,
    batch_log_likelihood: Callable[[], Tensor],
    updates: range,
    last_update: int,
    rate: float,
    check_stop: Callable[[], None],
) -> None:
    """Make these `updates` of a fit whose learning rate falls from `rate` to 0 at the last."""
    for update in updates:
        check_stop()
        optimiser.descend(-batch_log_likelihood(), rate * (1 - update / last_update))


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

    def log_likelihood() -> Tensor:
        rows = torch.randint(len(features), (BATCH,), generator=generator)
        noise = input_noise * torch.randn(BATCH, features.shape[1], generator=generator)
        mean = policy.mean(features[rows] + noise)
        return gaussian_log_density(targets[rows], mean, policy.log_std).mean()

    optimiser = Adam(policy.parameters())
    maximise_likelihood(
        optimiser, log_likelihood, range(updates), updates, LEARNING_RATE, check_stop
    )
