"""One iteration of TRGAIL: roll out, reward, update."""

import copy
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.arrays import Array
from arm_core.cloning import clone
from arm_core.episode import Episode
from arm_core.layout import Layout
from arm_core.networks import Features, GaussianPolicy, Standardiser
from arm_core.rollouts import Env, Rollout, Stream, derive_seed, roll_out
from trgail_ros.learning.discriminator import Discriminator, trgail_reward
from trgail_ros.learning.ppo import Actor, Critic, advantages
from trgail_ros.learning.settings import Settings

Metrics = dict[str, float]


class Learner(nn.Module):
    """TRGAIL's networks and optimisers. Without demos it is PPO on the environment's reward.

    The critic and the discriminator train on a second thread while the actor updates and the
    next episodes run. Each thread has its own random numbers and both are awaited before
    their results are read, so timing never changes the policy.
    """

    def __init__(
        self, env: Env, layout: Layout, demos: Sequence[Episode], settings: Settings, seed: int
    ) -> None:
        super().__init__()
        # The networks are too small to gain from more, and the result would depend on the count.
        torch.set_num_threads(1)
        self._env, self.settings, self.seed = env, settings, seed
        limit = torch.tensor(env.single_action_space.high)  # type: ignore[attr-defined]
        sample = demos or self._explore(limit.numpy()).episodes(layout)
        observations = torch.tensor(np.concatenate([episode.observations for episode in sample]))
        actions = torch.tensor(np.concatenate([episode.actions for episode in sample]))
        self._demos = observations, actions.clamp(-limit, limit)
        with torch.random.fork_rng():
            torch.manual_seed(derive_seed(seed, Stream.WEIGHTS))
            features = Features(layout, observations, settings.position_offsets)
            scales = Standardiser(self._demos[1])
            layers, activation = settings.policy_layers, settings.activation
            policy = GaussianPolicy(features, scales, limit, layers, activation)
            self.actor = Actor(policy, settings)
            self.critic = Critic(features.width, settings)
            pairs = torch.cat([features(observations), scales(self._demos[1])], dim=1)
            self.discriminator = Discriminator(pairs, settings) if demos else None
        self.averaged = copy.deepcopy(policy).requires_grad_(False)
        self._clones = bool(demos) and settings.clone_updates > 0
        self._helper = ThreadPoolExecutor(1)
        self._helping: Future[Metrics] | None = None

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
        return self.averaged(torch.tensor(observations)).numpy()

    def collect(self, iteration: int) -> Rollout:
        """One episode on every arm, with exploration noise."""
        policy, rng = self.policy, self._generator(Stream.EXPLORATION, iteration)
        spread = policy.log_std.detach().exp()

        def explore(observations: Array) -> Array:
            mean = policy.mean(policy.features(torch.tensor(observations)))
            noise = torch.randn(mean.shape, generator=rng)
            return policy.actions.restore(mean.addcmul_(noise, spread)).numpy()

        with torch.inference_mode():
            return roll_out(self._env, explore, derive_seed(self.seed, Stream.TRAINING, iteration))

    def update(self, rollout: Rollout, iteration: int) -> Metrics:
        policy, s = self.policy, self.settings
        metrics = self.settle()
        with torch.no_grad():
            every_state = policy.features(torch.tensor(rollout.observations))
            features = every_state[:-1].flatten(0, 1)
            actions = torch.tensor(rollout.actions).flatten(0, 1)
            pairs = torch.cat([features, policy.actions(policy.clip(actions))], dim=1)
            values = self.critic(every_state).numpy()
        rewards = self._rewards(rollout, pairs)
        advantage = advantages(rewards, values, s.discount, s.gae_lambda)
        returns = torch.tensor(advantage + values[:-1]).flatten()
        self._helping = self._helper.submit(
            self._update_judges, features, pairs, returns, iteration
        )
        if not self._clones or iteration >= s.critic_warmup:
            generator = self._generator(Stream.ACTOR, iteration)
            gains = torch.tensor(advantage).flatten()
            metrics["kl"] = self.actor.update(features, policy.actions(actions), gains, generator)
        for mean, weight in zip(self.averaged.parameters(), policy.parameters(), strict=True):
            mean.lerp_(weight.detach(), 1 - s.averaging)
        return metrics | {
            "success": float(rollout.success[-1].mean()),
            "reward": float(rewards.mean()),
            "exploration": policy.log_std.exp().mean().item(),
            "policy_rate": self.actor.learning_rate.item(),
        }

    def settle(self) -> Metrics:
        """Wait for the second thread. Returns the losses of its last update."""
        return dict(self._helping.result()) if self._helping else {}

    def _rewards(self, rollout: Rollout, pairs: Tensor) -> Array:
        if self.discriminator is None:
            return rollout.rewards.astype(np.float32)
        success = torch.tensor(rollout.success)
        alpha = self.settings.alpha
        log_d = self.discriminator.log_d(pairs).view(success.shape) if alpha else torch.zeros(())
        if alpha < 1:
            log_d = log_d * (1 - success[-1].float().mean()) ** self.settings.fading
        return trgail_reward(log_d, success, alpha).numpy()

    def _update_judges(
        self, features: Tensor, pairs: Tensor, returns: Tensor, iteration: int
    ) -> Metrics:
        generator = self._generator(Stream.CRITIC, iteration)
        metrics = {"critic_loss": self.critic.update(features, returns, generator)}
        if self.discriminator is not None and self.settings.alpha:
            generator = self._generator(Stream.DISCRIMINATOR, iteration)
            metrics["discriminator_loss"] = self.discriminator.update(pairs, generator)
        return metrics

    def _explore(self, limit: Array) -> Rollout:
        """Random motion, which gives the scales of states and actions where no demos do."""
        rng = np.random.default_rng(derive_seed(self.seed, Stream.WEIGHTS))
        shape = (self._env.num_envs, len(limit))
        return roll_out(
            self._env,
            lambda _: (0.3 * limit * rng.standard_normal(shape)).astype(np.float32),
            derive_seed(self.seed, Stream.WEIGHTS),
        )

    def _generator(self, stream: Stream, iteration: int) -> torch.Generator:
        return torch.Generator().manual_seed(derive_seed(self.seed, stream, iteration))
