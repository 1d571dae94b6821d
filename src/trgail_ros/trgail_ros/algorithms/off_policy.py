"""TRGAIL's reward with an off-policy learner that replays its own episodes and the demos.

As in RLPD, every batch holds demos and the critics are normalised. As in TD3+BC, the actor is
deterministic and also clones: the demos, and those of its own episodes that ended well.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import stack_steps
from arm_core.policy.layers import move_toward, seeded_generator, seeded_weights
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.optimiser import Adam
from arm_core.rollouts import Act, Environment
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.discriminator import Discriminator, state_action_pairs, trgail_reward
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.replay_buffer import Transitions
from trgail_ros.algorithms.starting_policy import clone_demos, new_policy
from trgail_ros.algorithms.twin_critic import TwinCritic

RECENT_EPISODES = 20  # over which its success rate is measured
TARGET_NOISE = 0.2  # on the actions at which the next state is valued, as in TD3
WEIGHT_DECAY = 0.01


class OffPolicyTrgail(nn.Module):
    """The networks are updated only between episodes, so real time changes nothing."""

    def __init__(
        self,
        env: Environment,
        demos: Sequence[Episode],
        settings: Settings,
        replay: ReplaySettings,
        seed: int,
        policy: PolicyNetwork | None = None,
    ) -> None:
        """Without a `policy` to go on from, call `start` next."""
        super().__init__()
        torch.set_num_threads(1)
        self._demos = demos
        self._settings = settings
        self._replay = replay
        self._seed = seed
        self.episodes: list[Transitions] = []
        self._replayed_demos = _replayable(demos)
        with seeded_weights(seed):
            self.policy = new_policy(env, settings, demos) if policy is None else policy
            demo_pairs = state_action_pairs(self.policy, *stack_steps(demos))
            self.critic = TwinCritic(demo_pairs.shape[1], settings.critic_layers)
            self.discriminator = Discriminator(demo_pairs, settings)
        self.target = copy.deepcopy(self.critic).requires_grad_(False)
        self.averaged = copy.deepcopy(self.policy).requires_grad_(False)
        self.actor_optimiser = Adam(self.policy.head.parameters(), WEIGHT_DECAY)
        self.critic_optimiser = Adam(self.critic.parameters(), WEIGHT_DECAY)
        self._standardised_bounds = (
            self.policy.actions(self.policy.lowest),
            self.policy.actions(self.policy.highest),
        )

    def start(self, check_stop: Callable[[], None] = lambda: None) -> None:
        clone_demos(self.policy, self._demos, self._settings, self._seed, check_stop)
        self.averaged.load_state_dict(self.policy.state_dict())

    def explorer(self) -> Act:
        """For the next episode. Its noise is correlated in time: an arm filters out the rest."""
        rng = np.random.default_rng(derive_seed(self._seed, Stream.EXPLORATION, len(self.episodes)))
        policy = self.averaged
        memory = self._replay.noise_memory
        spread = np.full(policy.layout.action_dim, self._replay.exploration)
        noise = rng.normal(0, spread)

        @torch.inference_mode()
        def explore(observations: Array) -> Array:
            noise[:] = memory * noise + (1 - memory**2) ** 0.5 * rng.normal(0, spread)
            actions = policy.actions(policy(torch.from_numpy(observations)))
            return policy.clip(
                policy.actions.restore(actions + torch.from_numpy(noise).float())
            ).numpy()

        return explore

    def remember(self, episode: Episode, pressed: bool) -> None:
        self.episodes.append(Transitions.of(episode, pressed, is_good=bool(episode.outcome)))

    def reobserve(self, demos: Sequence[Episode], own: Sequence[Array]) -> None:
        """The same steps with other observations, which are (T + 1, obs_dim) for `own` episodes."""
        self._demos = demos
        self._replayed_demos = _replayable(demos)
        self.discriminator.demo_pairs = state_action_pairs(self.policy, *stack_steps(demos))
        self.episodes = [
            replace(episode, observations=rows[:-1], next_observations=rows[1:])
            for episode, rows in zip(self.episodes, map(torch.from_numpy, own), strict=True)
        ]

    def get_extra_state(self) -> list[dict[str, Tensor]]:
        """The buffer is saved with the weights."""
        return [vars(episode) for episode in self.episodes]

    def set_extra_state(self, state: list[dict[str, Tensor]]) -> None:
        self.episodes = [Transitions(**episode) for episode in state]

    def update(self) -> dict[str, float]:
        """Make the updates that the last episode's steps have earned."""
        replay = self._replay
        generator = seeded_generator(self._seed, Stream.ACTOR, len(self.episodes))
        buffer = Transitions.joined([*self.episodes, *self._replayed_demos])
        own_steps = sum(map(len, self.episodes))  # The demos' rows follow these.
        new_steps = len(self.episodes[-1])

        pairs = state_action_pairs(self.policy, buffer.observations, buffer.actions)
        features, actions = pairs.tensor_split([self.policy.features.width], dim=1)
        next_features = self.policy.features(buffer.next_observations)
        rewards, metrics = self._rewards(pairs, buffer.success, own_steps, generator)
        metrics["reward"] = rewards[own_steps - new_steps : own_steps].mean().item()
        returns, last_rows, bootstrap_weights = self._scaled_returns(buffer, rewards)
        bc_weights = replay.bc_weight_of_all + replay.bc_weight_of_successes * buffer.bc_weight
        demo_rows = round(replay.batch * replay.demo_share) if self._replayed_demos else 0

        for _ in range(replay.updates_per_step * new_steps):
            rows = torch.randint(own_steps, (replay.batch,), generator=generator)
            if demo_rows:
                rows[:demo_rows].random_(own_steps, len(buffer), generator=generator)
            next_values = self._target_values(next_features[last_rows[rows]], generator)
            targets = returns[rows] + bootstrap_weights[rows] * next_values
            inputs = features[rows]
            inputs += replay.input_noise * torch.randn(inputs.shape, generator=generator)

            critic_loss = (self.critic(inputs, actions[rows]) - targets).square().mean()
            self.critic_optimiser.descend(critic_loss, replay.learning_rate)
            move_toward(self.target, self.critic, replay.target_rate)
            if len(self.episodes) >= replay.warmup:
                self._update_actor(inputs, actions[rows], bc_weights[rows])
        return metrics | {"critic_loss": critic_loss.item()}

    def _rewards(
        self, pairs: Tensor, success: Tensor, own_steps: int, generator: torch.Generator
    ) -> tuple[Tensor, dict[str, float]]:
        """Every stored step is rewarded anew, by the discriminator as it is now."""
        settings = self._settings
        metrics = {}
        log_d = torch.zeros(len(pairs))
        if settings.alpha:
            metrics["discriminator_loss"] = self.discriminator.update(pairs[:own_steps], generator)
            log_d = self.discriminator.log_d(pairs)
        if settings.fade_imitation and settings.alpha < 1:
            outcomes = [episode.bc_weight[-1] for episode in self.episodes[-RECENT_EPISODES:]]
            log_d *= 1 - torch.stack(outcomes).mean()
        return trgail_reward(log_d, success, settings.alpha), metrics

    def _scaled_returns(
        self, buffer: Transitions, rewards: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Scaled so that success for ever is worth 1."""
        discount = self._settings.discount
        success_reward = 1 - self._settings.alpha
        scale = (1 - discount) / max(success_reward, 0.1)
        achieved_value = success_reward / max(success_reward, 0.1)
        n = self._replay.n_step_return
        return buffer.n_step_returns(scale * rewards, n, discount, achieved_value)

    @torch.no_grad()
    def _target_values(self, features: Tensor, generator: torch.Generator) -> Tensor:
        actions = self.averaged.mean(features)
        actions += TARGET_NOISE * torch.randn(actions.shape, generator=generator)
        values = self.target(features, actions.clamp(*self._standardised_bounds))
        return ((values.mean(0) + values.amin(0)) / 2).clamp(max=1)

    def _update_actor(self, features: Tensor, stored_actions: Tensor, bc_weights: Tensor) -> None:
        actions = self.policy.mean(features)
        value = self.critic(features, actions.clamp(*self._standardised_bounds)).mean()
        bc_loss = (bc_weights * (actions - stored_actions).square().mean(1)).mean()
        self.actor_optimiser.descend(bc_loss - value, self._replay.learning_rate)
        move_toward(self.averaged.head, self.policy.head, self._replay.averaging_rate)


def _replayable(demos: Sequence[Episode]) -> list[Transitions]:
    """A demo that does not say whether it succeeded has no known reward, so it is not replayed."""
    return [
        Transitions.of(
            demo,
            ends_achieved=demo.success is None and bool(demo.outcome),
            is_good=demo.outcome is not False,
        )
        for demo in demos
        if demo.success is not None or demo.outcome is not None
    ]
