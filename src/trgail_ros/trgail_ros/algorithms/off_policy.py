"""TRGAIL with an off-policy learner that replays its own episodes and the demos.

The actor is deterministic. As in TD3+BC it also clones: the demos, the steps that a person drove,
and those of its own episodes that ended well.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import demonstrated_rows, stack_steps
from arm_core.policy.layers import seeded_generator, seeded_weights
from arm_core.policy.network import PolicyNetwork
from arm_core.rollouts import Act, Environment
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.actor_critic import ActorCritic, Steps
from trgail_ros.algorithms.demo_copies import UNKNOWN, Surroundings, multiply_demos
from trgail_ros.algorithms.discriminator import Discriminator, state_action_pairs, trgail_reward
from trgail_ros.algorithms.early_ends import absorbing_rewards
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.replay_buffer import Transitions
from trgail_ros.algorithms.starting_policy import clone_demos, new_policy

RECENT_EPISODES = 20  # over which its success rate is measured
COPIES_WEIGHT = 0.2  # of cloning the demos' edited copies
TAKEOVER_WEIGHT = 2.0  # of cloning a person's step, in multiples of a successful episode's
STEPS_BEFORE_TAKEOVER = 10  # They looked wrong, so they are not cloned.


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
        is_given: bool = False,
        surroundings: Surroundings = UNKNOWN,
    ) -> None:
        """Without a `policy` to go on from, call `start` next.

        `is_given` says that the run began with another's policy, which may beat the demos.
        """
        super().__init__()
        torch.set_num_threads(1)
        self._thread_pools = ThreadpoolController()
        self._settings = settings
        self._replay = replay
        self._seed = seed
        self._is_given = is_given
        self._surroundings = surroundings
        self.warmup = replay.warmup * (2 if is_given else 1)  # episodes before the actor changes
        self.episodes: list[Transitions] = []
        self._take_demos(demos)
        with seeded_weights(seed):
            self.policy = policy or new_policy(env, settings, demos, scaled_to=self._cloned)
            self.discriminator = Discriminator(self._demo_pairs(), settings)
            self.networks = ActorCritic(self.policy, settings, replay)
        self.averaged = copy.deepcopy(self.policy).requires_grad_(False)
        self.register_load_state_dict_pre_hook(_fill_in_new_critic)

    def start(self, check_stop: Callable[[], None] = lambda: None) -> None:
        clone_demos(self.policy, self._cloned, self._settings, self._seed, check_stop)
        self.averaged.load_state_dict(self.policy.state_dict())

    def explorer(self) -> Act:
        """For the next episode. Its noise is correlated in time: an arm filters out the rest."""
        rng = np.random.default_rng(derive_seed(self._seed, Stream.EXPLORATION, len(self.episodes)))
        policy = self.averaged
        self.networks.averaged.copy_from(policy.head)
        memory = self._replay.noise_memory
        spread = np.full(policy.layout.action_dim, self._replay.exploration)
        noise = rng.normal(0, spread)

        @torch.inference_mode()
        def explore(observations: Array) -> Array:
            noise[:] = memory * noise + (1 - memory**2) ** 0.5 * rng.normal(0, spread)
            actions = self.networks.act(policy.features(torch.from_numpy(observations)).numpy())
            noisy = torch.from_numpy((actions + noise).astype(np.float32))
            return policy.clip(policy.actions.restore(noisy)).numpy()

        return explore

    def remember(self, episode: Episode, is_over: bool) -> None:
        """`is_over` says that a press or the environment ended it, and not the time."""
        self.episodes.append(Transitions.of(episode, is_over))

    def reobserve(self, demos: Sequence[Episode], own: Sequence[Array]) -> None:
        """The same steps with other observations, which are (T + 1, obs_dim) for `own` episodes."""
        self._take_demos(demos)
        self.discriminator.demo_pairs = self._demo_pairs()
        self.episodes = [
            replace(episode, observations=rows[:-1], next_observations=rows[1:])
            for episode, rows in zip(self.episodes, map(torch.from_numpy, own), strict=True)
        ]

    def get_extra_state(self) -> list[dict[str, Tensor]]:
        """The buffer is saved with the weights."""
        return [vars(episode) for episode in self.episodes]

    def set_extra_state(self, state: list[dict[str, Tensor]]) -> None:
        self.episodes = [Transitions.from_stored(episode) for episode in state]

    def update(self) -> dict[str, float]:
        """Make the updates that the last episode's steps have earned."""
        # NumPy's threads would only wait for each other, and take the core that the arm needs.
        with self._thread_pools.limit(limits=1, user_api="blas"):
            networks = self.networks
            networks.actor.copy_from(self.policy.head)
            networks.averaged.copy_from(self.averaged.head)
            rng = np.random.default_rng(derive_seed(self._seed, Stream.ACTOR, len(self.episodes)))
            steps, metrics = self._value_steps()
            updates = self._replay.updates_per_step * len(self.episodes[-1])
            demo_pairs = self.discriminator.demo_pairs.numpy()
            critic_loss = networks.fit(steps, demo_pairs, updates, self._copies_weight(), rng)
            networks.actor.copy_to(self.policy.head)
            networks.averaged.copy_to(self.averaged.head)
        return metrics | {"critic_loss": critic_loss}

    def _take_demos(self, demos: Sequence[Episode]) -> None:
        self._cloned = multiply_demos(demos, self._surroundings, self._seed)
        self._has_copies = self._cloned is not demos
        # A demo that does not say whether it succeeded has no known reward, so it is not replayed.
        self._replayed_demos = [
            _demo_transitions(demo)
            for demo in demos
            if demo.success is not None or demo.outcome is not None
        ]

    def _demo_pairs(self) -> Tensor:
        pairs = state_action_pairs(self.policy, *stack_steps(self._cloned))
        return pairs[torch.from_numpy(demonstrated_rows(self._cloned))]

    def _failure_rate(self) -> float:
        recent = self.episodes[-RECENT_EPISODES:]
        return 1 - sum(episode.is_good for episode in recent) / len(recent)

    def _copies_weight(self) -> float | None:
        """None while the critics are too new to be followed."""
        if int(self.networks.fits) + 1 < self.warmup:
            return None
        return COPIES_WEIGHT * self._trust_in_demos() if self._has_copies else 0.0

    def _trust_in_demos(self) -> float:
        """A given policy is drawn toward them only as far as it fails."""
        return self._failure_rate() if self._is_given else 1.0

    def _value_steps(self) -> tuple[Steps, dict[str, float]]:
        """Every stored step is rewarded anew, by the discriminator as it is now."""
        settings = self._settings
        buffer = Transitions.joined([*self.episodes, *self._replayed_demos])
        own_rows = sum(map(len, self.episodes))
        is_own = torch.arange(len(buffer)) < own_rows
        layout = self.policy.layout
        if layout.commands_positions and GRIPPER in layout.columns:
            # It only opens or closes. Cloning its noisy values would draw them toward the middle.
            buffer.actions[:, -1] = buffer.actions[:, -1] > CLOSES_ABOVE
        pairs = state_action_pairs(self.policy, buffer.observations, buffer.actions)
        log_d, metrics = self._judge_likeness(pairs, is_own & ~buffer.intervened)
        rewards = trgail_reward(log_d, buffer.success, settings.alpha)
        metrics["reward"] = rewards[own_rows - len(self.episodes[-1]) : own_rows].mean().item()

        # Values are scaled so that success for ever is worth 1.
        scale = 1 / max(1 - settings.alpha, 0.1)
        end_values = scale * absorbing_rewards(log_d, buffer.ends_achieved, settings.alpha)
        returns, last_rows, bootstrap_weights = buffer.n_step_returns(
            scale * (1 - settings.discount) * rewards,
            self._replay.n_step_return,
            settings.discount,
            end_values,
        )
        steps = Steps(
            own_rows,
            pairs.numpy(),
            returns[:, None].numpy(),
            self.policy.features(buffer.next_observations[last_rows]).numpy(),
            bootstrap_weights[:, None].numpy(),
            self._bc_weights(buffer, is_own)[:, None].numpy(),
        )
        return steps, metrics

    def _judge_likeness(self, pairs: Tensor, is_policys: Tensor) -> tuple[Tensor, dict[str, float]]:
        """log D of each pair, once the discriminator has learned from those of the policy."""
        settings = self._settings
        if not (settings.alpha and is_policys.any()):
            return torch.zeros(len(pairs)), {}
        generator = seeded_generator(self._seed, Stream.ACTOR, len(self.episodes))
        loss = self.discriminator.update(pairs[is_policys], generator)
        log_d = self.discriminator.log_d(pairs)
        if settings.fade_imitation and settings.alpha < 1:
            log_d *= self._failure_rate()
        return log_d, {"discriminator_loss": loss}

    def _bc_weights(self, buffer: Transitions, is_own: Tensor) -> Tensor:
        replay = self._replay
        weights = replay.bc_weight_of_all + replay.bc_weight_of_successes * buffer.bc_weight
        weights[~is_own] *= self._trust_in_demos()
        of_successes = replay.bc_weight_of_all + replay.bc_weight_of_successes
        weights[buffer.intervened] = TAKEOVER_WEIGHT * of_successes
        weights[buffer.before_takeovers(STEPS_BEFORE_TAKEOVER)] = 0
        return weights


def _demo_transitions(demo: Episode) -> Transitions:
    """One that ends in success is worth success for ever, whether or not it shows that."""
    ends_in_success = demo.outcome if demo.success is None else demo.success[-1]
    outcome = demo.outcome is not False
    return Transitions.of(replace(demo, outcome=outcome), bool(ends_in_success) and outcome)


def _fill_in_new_critic(learner: OffPolicyTrgail, state: dict[str, Any], *_: Any) -> None:
    """Earlier releases stored critics of another kind. A new one warms up on the stored buffer."""
    if "networks.fits" in state:
        return
    for name in list(state):
        if name.startswith(("critic", "target.", "actor_optimiser.")):
            del state[name]
    state |= learner.networks.state_dict(prefix="networks.")
