"""The policy from which either TRGAIL learner starts: a clone of the demos."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import Cloner, DemoSteps, Schedule, stack_steps
from arm_core.policy.layers import seeded_generator
from arm_core.policy.network import Architecture, Bounds, PolicyNetwork
from arm_core.rollouts import Environment
from arm_core.rollouts.related_columns import related_columns
from arm_core.support.seeds import Stream
from trgail_ros.algorithms.hyperparameters import Settings


def new_policy(
    env: Environment,
    settings: Settings,
    sample: Sequence[Episode],
    scaled_to: Sequence[Episode] | None = None,
) -> PolicyNetwork:
    """An untrained network, scaled to the observations and actions of the sample by default."""
    observations, actions = stack_steps(scaled_to or sample)
    has_plain_vectors = not env.layout.located and env.layout.action_kind is None
    pairs = related_columns(sample) if has_plain_vectors and settings.position_offsets else []
    architecture = _architecture(settings)
    return PolicyNetwork.for_sample(
        env.layout, architecture, observations, actions, _bounds(env), pairs
    )


def stored_policy(
    env: Environment, settings: Settings, weights: Mapping[str, Tensor], prefix: str
) -> PolicyNetwork:
    architecture = _architecture(settings)
    return PolicyNetwork.from_checkpoint(env.layout, architecture, _bounds(env), weights, prefix)


def clone_demos(
    policy: PolicyNetwork,
    demos: Sequence[Episode],
    settings: Settings,
    seed: int,
    check_stop: Callable[[], None],
) -> None:
    schedule = Schedule(settings.clone_updates, input_noise=settings.clone_noise)
    cloner = Cloner(policy, DemoSteps(policy, demos), schedule)
    cloner.fit(range(schedule.updates), seeded_generator(seed, Stream.CLONING), check_stop)


def _architecture(settings: Settings) -> Architecture:
    return Architecture(settings.policy_layers, settings.activation, settings.position_offsets)


def _bounds(env: Environment) -> Bounds:
    return torch.tensor(env.lowest), torch.tensor(env.highest)
