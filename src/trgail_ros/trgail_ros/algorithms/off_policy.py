"""TRGAIL's reward with an off-policy learner that replays its own episodes and the demos.

As in RLPD, every batch holds demos and the critics are normalised. As in TD3+BC, the actor is
deterministic and also clones: the demos, and those of its own episodes that ended well.
"""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import clone
from arm_core.policy.networks import Features, GaussianPolicy, action_standardiser
from arm_core.policy.optimiser import Adam
from arm_core.rollouts import Act
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.discriminator import Discriminator, trgail_reward
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.replay_buffer import Transitions
from trgail_ros.algorithms.twin_critic import TwinCritic

RECENT_EPISODES = 20
SMOOTHING = 0.2  # noise on the actions at which the next state is valued
WEIGHT_DECAY = 0.01


class ReplayLearner(nn.Module):
    """It learns between episodes, so it is the same in real time and unpaced."""

    def __init__(
        self,
        interface: ArmInterface,
        demos: Sequence[Episode],
        settings: Settings,
        replay: ReplaySettings,
        seed: int,
    ) -> None:
        super().__init__()
        torch.set_num_threads(1)
        self.settings, self.replay, self.seed, layout = settings, replay, seed, interface.layout
        floor, limit = torch.tensor(interface.lowest), torch.tensor(interface.highest)
        parts = [
            Transitions.of(e, e.success is None and bool(e.outcome), e.outcome is not False)
            for e in demos
        ]
        self._demos = Transitions.joined(parts)
        # Of a demo that does not say whether it succeeded, nothing is known to replay.
        self._judged = [
            p
            for p, e in zip(parts, demos, strict=True)
            if e.success is not None or e.outcome is not None
        ]
        self.episodes: list[Transitions] = []
        observations, actions = self._demos.observations, self._demos.actions.clamp(floor, limit)
        with torch.random.fork_rng():
            torch.manual_seed(derive_seed(seed, Stream.WEIGHTS))
            features = Features(layout, observations, settings.position_offsets)
            scales = action_standardiser(layout, actions)
            self.policy = GaussianPolicy(
                features, scales, limit, settings.policy_layers, settings.activation, floor
            )
            self.critic = TwinCritic(features.width + layout.action_dim, settings.critic_layers)
            self.discriminator = Discriminator(
                torch.cat([features(observations), scales(actions)], dim=1), settings
            )
        self.target = copy.deepcopy(self.critic).requires_grad_(False)
        self.averaged = copy.deepcopy(self.policy).requires_grad_(False)
        self.actor_optimiser = Adam(self.policy.mean.parameters(), WEIGHT_DECAY)
        self.critic_optimiser = Adam(self.critic.parameters(), WEIGHT_DECAY)
        self._bounds = scales(floor), scales(limit)

    def start(self, check_stop: Callable[[], None] = lambda: None) -> None:
        s, demos = self.settings, self._demos
        seed, actions = derive_seed(self.seed, Stream.CLONING), self.policy.clip(demos.actions)
        clone(
            self.policy,
            demos.observations,
            actions,
            s.clone_updates,
            s.clone_noise,
            seed,
            check_stop,
        )
        self.averaged.load_state_dict(self.policy.state_dict())

    def explorer(self) -> Act:
        """For the next episode. Its noise wanders, since an arm filters out what does not."""
        rng = np.random.default_rng(derive_seed(self.seed, Stream.EXPLORATION, len(self.episodes)))
        policy, keep = self.averaged, self.replay.noise_memory
        spread = self.replay.exploration * policy.actions.scale.numpy()
        noise = rng.normal(0, spread)

        @torch.inference_mode()
        def explore(observations: Array) -> Array:
            noise[:] = keep * noise + (1 - keep**2) ** 0.5 * rng.normal(0, spread)
            actions = policy(torch.from_numpy(observations)) + torch.from_numpy(noise).float()
            return policy.clip(actions).numpy()

        return explore

    def remember(self, episode: Episode, pressed: bool) -> None:
        self.episodes.append(Transitions.of(episode, pressed, bool(episode.outcome)))

    def get_extra_state(self) -> list[dict[str, Tensor]]:
        """The buffer is saved with the weights."""
        return [vars(episode) for episode in self.episodes]

    def set_extra_state(self, state: list[dict[str, Tensor]]) -> None:
        self.episodes = [Transitions(**episode) for episode in state]

    def update(self) -> dict[str, float]:
        """Learn as much as the last episode's steps allow."""
        r, seed = self.replay, derive_seed(self.seed, Stream.ACTOR, len(self.episodes))
        generator, own = torch.Generator().manual_seed(seed), sum(map(len, self.episodes))
        steps, newest = Transitions.joined([*self.episodes, *self._judged]), len(self.episodes[-1])
        with torch.no_grad():
            features, after = map(self.policy.features, (steps.observations, steps.after))
            actions = self.policy.actions(self.policy.clip(steps.actions))
        rewards, metrics = self._reward(torch.cat([features, actions], 1), steps, own, generator)
        metrics["reward"] = rewards[own - newest : own].mean().item()
        returns, last, weights = self._look_ahead(steps, rewards)
        closeness = r.anchor + r.cloning * steps.worth_cloning
        from_demos = round(r.batch * r.demo_share) if self._judged else 0
        for _ in range(r.updates_per_step * newest):
            rows = torch.randint(own, (r.batch,), generator=generator)
            if from_demos:
                rows[:from_demos].random_(own, len(steps), generator=generator)
            targets = returns[rows] + weights[rows] * self._value(after[last[rows]], generator)
            inputs = features[rows]
            inputs += r.input_noise * torch.randn(inputs.shape, generator=generator)
            loss = (self.critic(inputs, actions[rows]) - targets).square().mean()
            self.critic_optimiser.descend(loss, r.rate)
            _follow(self.target, self.critic, r.target_rate)
            if len(self.episodes) >= r.warmup:
                self._improve_actor(inputs, actions[rows], closeness[rows])
        return metrics | {"critic_loss": loss.item()}

    def _reward(
        self, pairs: Tensor, steps: Transitions, own: int, generator: torch.Generator
    ) -> tuple[Tensor, dict[str, float]]:
        """Every stored step is judged anew, by the discriminator as it is now."""
        s, metrics, log_d = self.settings, {}, torch.zeros(len(steps))
        if s.alpha:
            metrics["discriminator_loss"] = self.discriminator.update(pairs[:own], generator)
            log_d = self.discriminator.log_d(pairs)
        if s.fade_imitation and s.alpha < 1:
            log_d *= (
                1
                - torch.stack(
                    [e.worth_cloning[-1] for e in self.episodes[-RECENT_EPISODES:]]
                ).mean()
            )
        return trgail_reward(log_d, steps.success, s.alpha), metrics

    def _look_ahead(self, steps: Transitions, rewards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        s = self.settings
        scale = (1 - s.discount) / max(1 - s.alpha, 0.1)  # so that values are at most 1
        achieved = (1 - s.alpha) / max(1 - s.alpha, 0.1)
        return steps.look_ahead(scale * rewards, self.replay.look_ahead, s.discount, achieved)

    @torch.no_grad()
    def _value(self, features: Tensor, generator: torch.Generator) -> Tensor:
        actions = self.averaged.mean(features)
        actions += SMOOTHING * torch.randn(actions.shape, generator=generator)
        values = self.target(features, actions.clamp(*self._bounds))
        return ((values.mean(0) + values.amin(0)) / 2).clamp(max=1)

    def _improve_actor(self, features: Tensor, taken: Tensor, closeness: Tensor) -> None:
        actions = self.policy.mean(features)
        gain = self.critic(features, actions.clamp(*self._bounds)).mean()
        straying = (closeness * (actions - taken).square().mean(1)).mean()
        self.actor_optimiser.descend(straying - gain, self.replay.rate)
        _follow(self.averaged.mean, self.policy.mean, self.replay.averaging_rate)


@torch.no_grad()
def _follow(slow: nn.Module, fast: nn.Module, rate: float) -> None:
    for mean, weight in zip(slow.parameters(), fast.parameters(), strict=True):
        mean.lerp_(weight, rate)
