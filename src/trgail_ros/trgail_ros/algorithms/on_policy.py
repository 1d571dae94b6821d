"""One iteration of TRGAIL: roll out, reward, update."""

import copy
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import clone
from arm_core.policy.networks import Features, GaussianPolicy, action_standardiser
from arm_core.rollouts import Environment, Rollout, roll_out
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.discriminator import Discriminator, trgail_reward
from trgail_ros.algorithms.hyperparameters import Settings
from trgail_ros.algorithms.ppo import Actor, Critic, advantages

Metrics = dict[str, float]

CACHED_ROWS = 2048  # a network runs twice as fast on pieces that stay in the processor's cache


@dataclass(frozen=True)
class Experience:
    """A rollout, and what the policy computed on the way. Actions are standardised."""

    rollout: Rollout
    features: Tensor  # (T + 1, arms, width)
    means: Tensor  # (T, arms, action_dim)
    actions: Tensor  # (T, arms, action_dim)


class Learner(nn.Module):
    """TRGAIL's networks and optimisers. Without demos, the shaped reward stands in for log D.

    The critic and the discriminator work on a second thread, beside the actor. Each has its
    own random numbers and is awaited before its results are read, so timing changes nothing.
    """

    def __init__(
        self,
        env: Environment,
        layout: Layout,
        demos: Sequence[Episode],
        settings: Settings,
        seed: int,
    ) -> None:
        super().__init__()
        # The networks are too small to gain from more, and the result would depend on the count.
        torch.set_num_threads(1)
        self._env, self.settings, self.seed = env, settings, seed
        space: Any = env.single_action_space
        floor, limit = torch.tensor(space.low), torch.tensor(space.high)
        sample = demos or self._move_at_random(limit.numpy()).episodes(layout)
        observations = torch.tensor(np.concatenate([episode.observations for episode in sample]))
        actions = torch.tensor(np.concatenate([episode.actions for episode in sample]))
        self._demos = observations, actions.clamp(floor, limit)
        with torch.random.fork_rng():
            torch.manual_seed(derive_seed(seed, Stream.WEIGHTS))
            features = Features(layout, observations, settings.position_offsets)
            scales = action_standardiser(layout, self._demos[1])
            layers, activation = settings.policy_layers, settings.activation
            self.actor = Actor(
                GaussianPolicy(features, scales, limit, layers, activation, floor), settings
            )
            self.critic = Critic(features.width, settings)
            pairs = torch.cat([features(observations), scales(self._demos[1])], dim=1)
            self.discriminator = Discriminator(pairs, settings) if demos else None
        # What is validated and saved: a running mean of the weights, which is steadier.
        self.averaged = copy.deepcopy(self.policy).requires_grad_(False)
        self._clones = bool(demos) and settings.clone_updates > 0
        self._helper = ThreadPoolExecutor(1)

    @property
    def policy(self) -> GaussianPolicy:
        return self.actor.policy

    def start(self, check_stop: Callable[[], None] = lambda: None) -> None:
        """Set the policy from which PPO starts."""
        s = self.settings
        if self._clones:
            seed = derive_seed(self.seed, Stream.CLONING)
            clone(self.policy, *self._demos, s.clone_updates, s.clone_noise, seed, check_stop)
        spread = s.cloned_spread if self._clones else s.fresh_spread
        nn.init.constant_(self.policy.log_std, math.log(spread))
        self.averaged.load_state_dict(self.policy.state_dict())

    @torch.inference_mode()
    def act(self, observations: Array) -> Array:
        """The deterministic actions, as `policy.onnx` will give them."""
        return self.averaged(torch.from_numpy(observations)).numpy()

    @torch.no_grad()
    def collect(self, iteration: int) -> Experience:
        """One episode on every arm, with exploration noise."""
        policy, rng = self.policy, self._generator(Stream.EXPLORATION, iteration)
        spread = policy.log_std.exp()
        features, means, actions = [], [], []

        def explore(observations: Array) -> Array:
            features.append(policy.features(torch.from_numpy(observations)))
            means.append(mean := policy.mean(features[-1]))
            actions.append(mean.addcmul(torch.randn(mean.shape, generator=rng), spread))
            return policy.actions.restore(actions[-1]).numpy()

        rollout = roll_out(self._env, explore, derive_seed(self.seed, Stream.TRAINING, iteration))
        features.append(policy.features(torch.from_numpy(rollout.observations[-1])))
        return Experience(rollout, *map(torch.stack, (features, means, actions)))

    def update(self, experience: Experience, iteration: int) -> Metrics:
        policy, s, rollout = self.policy, self.settings, experience.rollout
        valuing = self._helper.submit(_in_pieces, self.critic, experience.features)
        executed = policy.actions(policy.clip(torch.from_numpy(rollout.actions)))
        pairs = torch.cat([experience.features[:-1], executed], dim=-1)
        rewards, values = self._rewards(rollout, pairs), valuing.result().numpy()
        advantage = torch.from_numpy(advantages(rewards, values, s.discount, s.gae_lambda))
        returns = advantage + torch.from_numpy(values[:-1])
        features = experience.features[:-1].flatten(0, 1)
        judging = self._helper.submit(
            self._update_judges, features, pairs.flatten(0, 1), returns.flatten(), iteration
        )
        metrics = {"success": float(rollout.success[-1].mean()), "reward": float(rewards.mean())}
        if not self._clones or iteration >= s.critic_warmup:
            means, actions = experience.means.flatten(0, 1), experience.actions.flatten(0, 1)
            gains, generator = advantage.flatten(), self._generator(Stream.ACTOR, iteration)
            metrics |= self.actor.update(features, means, actions, gains, iteration, generator)
        for mean, weight in zip(self.averaged.parameters(), policy.parameters(), strict=True):
            mean.lerp_(weight.detach(), 1 - s.averaging)
        return metrics | judging.result()

    def _rewards(self, rollout: Rollout, pairs: Tensor) -> Array:
        success, s = torch.from_numpy(rollout.success), self.settings
        if self.discriminator is None:
            guidance = torch.tensor(rollout.rewards, dtype=torch.float32)
        else:
            guidance = _in_pieces(self.discriminator.log_d, pairs)
        if s.fade_imitation and s.alpha < 1:
            guidance *= 1 - success[-1].float().mean()
        return trgail_reward(guidance, success, s.alpha).numpy()

    def _update_judges(
        self, features: Tensor, pairs: Tensor, returns: Tensor, iteration: int
    ) -> Metrics:
        generator = self._generator(Stream.CRITIC, iteration)
        metrics = {"critic_loss": self.critic.update(features, returns, generator)}
        if self.discriminator is not None and self.settings.alpha:
            generator = self._generator(Stream.DISCRIMINATOR, iteration)
            metrics["discriminator_loss"] = self.discriminator.update(pairs, generator)
        return metrics

    def _move_at_random(self, limit: Array) -> Rollout:
        """This gives the scales of states and actions where no demos do."""
        rng = np.random.default_rng(derive_seed(self.seed, Stream.WEIGHTS))
        shape = (self._env.arms, len(limit))
        return roll_out(
            self._env,
            lambda _: (0.3 * limit * rng.standard_normal(shape)).astype(np.float32),
            derive_seed(self.seed, Stream.WEIGHTS),
        )

    def _generator(self, stream: Stream, iteration: int) -> torch.Generator:
        return torch.Generator().manual_seed(derive_seed(self.seed, stream, iteration))


@torch.no_grad()
def _in_pieces(network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    """The network's one output for each row of `inputs` (steps, arms, width)."""
    pieces = inputs.flatten(0, 1).split(CACHED_ROWS)
    return torch.cat([network(piece) for piece in pieces]).view(inputs.shape[:2])
