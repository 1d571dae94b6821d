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
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.actor_critic import ActorCritic, Guidance, Steps
from trgail_ros.algorithms.discriminator import Discriminator, state_action_pairs, trgail_reward
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.replay_buffer import SideBySide, Transitions
from trgail_ros.algorithms.starting_policy import clone_demos, multiply_demos, new_policy

RECENT_EPISODES = 20  # over which its success rate is measured
DRAWN_STEPS = 4000  # of whole episodes, for each round of updates
LEAST_LOG_D = -6.0
MOST_IMITATION_RATIO = 10.0  # of α to 1 − α
LEAST_FAILURE_RATE = 0.1
DEMO_WEIGHT = 0.4  # of cloning the demos' edited copies
DEMO_WEIGHT_IF_GIVEN = 0.1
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
        # Quiet episodes show where the policy itself stalls, which noise would shake it out of.
        spread = np.full(policy.layout.action_dim, self._replay.exploration * rng.uniform(0, 2))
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
            steps, metrics = self._draw_steps(rng)
            updates = self._replay.updates_per_step * len(self.episodes[-1])
            demo_pairs = self.discriminator.demo_pairs.numpy()
            critic_loss = networks.fit(steps, demo_pairs, updates, self._guidance(), rng)
            networks.actor.copy_to(self.policy.head)
            networks.averaged.copy_to(self.averaged.head)
        return metrics | {"critic_loss": critic_loss}

    def _take_demos(self, demos: Sequence[Episode]) -> None:
        self._cloned = multiply_demos(demos, self._seed)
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

    def _guidance(self) -> Guidance | None:
        """None while the critic is too new to be followed. A good policy changes little."""
        if int(self.networks.fits) + 1 < self.warmup:
            return None
        failure_rate = self._failure_rate()
        critic_weight = self._replay.critic_weight * max(failure_rate, LEAST_FAILURE_RATE)
        demo_weight = DEMO_WEIGHT_IF_GIVEN * failure_rate if self._is_given else DEMO_WEIGHT
        return Guidance(critic_weight, demo_weight)

    def _draw_episodes(self, rng: np.random.Generator) -> tuple[list[Transitions], int]:
        """The newest episode, other ones of its own, and then demos. Also how many are its own."""
        older = [self.episodes[index] for index in rng.permutation(len(self.episodes) - 1)]
        own = [self.episodes[-1]]
        own_steps = len(own[0])
        while older and own_steps < DRAWN_STEPS:
            own.append(older.pop())
            own_steps += len(own[-1])
        demos: list[Transitions] = []
        share = self._replay.demo_share if self._replayed_demos else 0
        while sum(map(len, demos)) < own_steps * share / (1 - share):
            demos.append(self._replayed_demos[rng.integers(len(self._replayed_demos))])
        return [*own, *demos], len(own)

    def _draw_steps(self, rng: np.random.Generator) -> tuple[Steps, dict[str, float]]:
        """Every drawn step is valued anew, by the critic and the discriminator as they are now."""
        episodes, own_count = self._draw_episodes(rng)
        drawn = SideBySide(episodes)
        is_own = np.arange(len(episodes)) < own_count
        observations = torch.from_numpy(drawn.observations[drawn.is_state])
        actions = torch.from_numpy(drawn.actions[drawn.is_state])
        pairs = state_action_pairs(self.policy, observations, actions).numpy()
        values = np.zeros_like(drawn.success)
        values[drawn.is_state] = self.networks.values(pairs[:, : self.policy.features.width])
        pairs = pairs[drawn.is_step[drawn.is_state]]

        settings = self._settings
        metrics = {}
        log_d = np.zeros_like(values)
        if settings.alpha:
            is_policys = (is_own & ~drawn.intervened)[drawn.is_step]
            log_d[drawn.is_step], metrics = self._judge_likeness(pairs, is_policys)
        newest = (slice(drawn.lengths[0]), 0)
        newest_rewards = trgail_reward(
            torch.from_numpy(log_d[newest]), torch.from_numpy(drawn.success[newest]), settings.alpha
        )
        metrics["reward"] = newest_rewards.mean().item()

        returns = self._returns(drawn, log_d, values)
        bc_weights = self._bc_weights(drawn, is_own)
        steps = Steps(pairs, returns[drawn.is_step, None], bc_weights[drawn.is_step, None])
        return steps, metrics

    def _judge_likeness(self, pairs: Array, is_policys: Array) -> tuple[Array, dict[str, float]]:
        """log D of each pair, once the discriminator has learned from those of the policy."""
        metrics = {}
        if is_policys.any():
            generator = seeded_generator(self._seed, Stream.ACTOR, len(self.episodes))
            loss = self.discriminator.update(torch.from_numpy(pairs[is_policys]), generator)
            metrics["discriminator_loss"] = loss
        log_d = self.discriminator.log_d(torch.from_numpy(pairs)).numpy().clip(min=LEAST_LOG_D)
        if self._settings.fade_imitation and self._settings.alpha < 1:
            log_d *= self._failure_rate()
        return log_d, metrics

    def _returns(self, drawn: SideBySide, log_d: Array, values: Array) -> Array:
        """Success for ever is worth 1. Each step multiplies what follows it by a power of D.

        So log D is added to the logarithm of the value, which is what the actor climbs.
        However unlike the demos a step is, no value falls below that of a failed end.
        """
        alpha = self._settings.alpha
        discount = self._settings.discount
        ratio = alpha / max(1 - alpha, 1 / MOST_IMITATION_RATIO)
        discounts = discount * np.exp((1 - discount) * ratio * log_d)
        success = drawn.success
        if alpha == 1:  # GAIL knows nothing of success.
            success = np.ones_like(success)
            drawn.ends_achieved[:] = False
        trace_decay = 1 - 1 / self._replay.n_step_return
        return drawn.lambda_returns((1 - discount) * success, discounts, values, trace_decay)

    def _bc_weights(self, drawn: SideBySide, is_own: Array) -> Array:
        replay = self._replay
        of_successes = replay.bc_weight_of_all + replay.bc_weight_of_successes
        by_episode = np.where(drawn.is_good, of_successes, replay.bc_weight_of_all)
        if self._is_given:
            by_episode[~is_own] = 0
        weights = np.where(drawn.intervened, TAKEOVER_WEIGHT * of_successes, by_episode)
        weights[drawn.before_takeovers(STEPS_BEFORE_TAKEOVER)] = 0
        return weights.astype(np.float32)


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
