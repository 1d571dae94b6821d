"""TRGAIL with PPO. One iteration rolls out on many arms, rewards each step, and updates."""

import copy
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import demonstrated_rows, stack_steps
from arm_core.policy.layers import move_toward, seeded_generator, seeded_weights
from arm_core.policy.network import PolicyNetwork
from arm_core.rollouts import Environment, Rollout, Step, finish_episode, roll_out
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.discriminator import Discriminator, state_action_pairs, trgail_reward
from trgail_ros.algorithms.early_ends import absorbing_rewards
from trgail_ros.algorithms.hyperparameters import Settings
from trgail_ros.algorithms.ppo import Actor, Critic, advantages, discount_rate
from trgail_ros.algorithms.starting_policy import clone_demos, new_policy

type Metrics = dict[str, float]

CACHED_ROWS = 2048  # A network runs twice as fast on pieces that stay in the processor's cache.
RANDOM_ACTION_SPREAD = 0.3  # of the actions' bounds
WHOLE_EPISODES_EVERY = 4  # iterations, so that a policy also learns to leave its success alone
SETTLING_STEPS = 10
STEPS_SCALE = 60  # about half an episode
WARMUP_FOR_A_GIVEN_POLICY = 6  # iterations at least, since a good one has more to lose
KL_SHARE_PER_FAILURE = 3.0
LEAST_KL_SHARE = 0.1
GRIPPER_SPREAD = 0.25  # With more, it would open by chance and drop what it holds.


@dataclass(frozen=True)
class Experience:
    """A rollout, and what the policy computed on the way. Actions are standardised."""

    rollout: Rollout
    features: Tensor  # (T + 1, arms, width)
    means: Tensor  # (T, arms, action_dim)
    actions: Tensor  # (T, arms, action_dim)


class OnPolicyTrgail(nn.Module):
    """Its networks and optimisers. Without demos, the shaped reward takes the place of log D.

    The critic and the discriminator work on a second thread, beside the actor. Each has its
    own random numbers and is awaited before its results are read, so timing changes nothing.
    """

    def __init__(
        self,
        env: Environment,
        demos: Sequence[Episode],
        settings: Settings,
        seed: int,
        policy: PolicyNetwork | None = None,
        is_from_another_run: bool = False,
    ) -> None:
        """Without a `policy` to go on from, call `start` next."""
        super().__init__()
        # The networks are too small to gain from more, and the result would depend on the count.
        torch.set_num_threads(1)
        self._env = env
        self._demos = demos
        self._settings = settings
        self._seed = seed
        self._starts_by_cloning = bool(demos) and settings.clone_updates > 0
        self._warmup = settings.critic_warmup if self._starts_by_cloning else 0
        if is_from_another_run:
            self._warmup = max(settings.critic_warmup, WARMUP_FOR_A_GIVEN_POLICY)
        self._is_from_another_run = is_from_another_run
        self._second_thread = ThreadPoolExecutor(1)
        with seeded_weights(seed):
            if policy is None:
                policy = new_policy(env, settings, demos or self._random_episodes())
            self.actor = Actor(policy, settings)
            self.critic = Critic(_critic_width(policy, settings), settings)
            self.discriminator = None
            if demos:
                demo_pairs = state_action_pairs(policy, *stack_steps(demos))
                demo_pairs = demo_pairs[torch.from_numpy(demonstrated_rows(demos))]
                self.discriminator = Discriminator(demo_pairs, settings)
        # What is validated and saved is a running mean of the weights, which is steadier.
        self.averaged = copy.deepcopy(policy).requires_grad_(False)

    @property
    def policy(self) -> PolicyNetwork:
        return self.actor.policy

    def start(self, check_stop: Callable[[], None] = lambda: None) -> None:
        """Clone the demos, and set the exploration noise with which PPO begins."""
        if self._starts_by_cloning:
            clone_demos(self.policy, self._demos, self._settings, self._seed, check_stop)
            set_cloned_spread(self.policy, self._settings)
        else:
            nn.init.constant_(self.policy.log_std, math.log(self._settings.fresh_spread))
        self.averaged.load_state_dict(self.policy.state_dict())

    @torch.inference_mode()
    def act(self, observations: Array) -> Array:
        """The actions without noise, as `policy.onnx` will give them."""
        return self.averaged(torch.from_numpy(observations)).numpy()

    @torch.no_grad()
    def collect(self, iteration: int) -> Experience:
        """One episode on every arm, with exploration noise."""
        policy = self.policy
        generator = seeded_generator(self._seed, Stream.EXPLORATION, iteration)
        spread = policy.log_std.exp()
        features = []
        means = []
        actions = []

        def explore(observations: Array) -> Array:
            features.append(policy.features(torch.from_numpy(observations)))
            mean = policy.mean(features[-1])
            action = mean.addcmul(torch.randn(mean.shape, generator=generator), spread)
            means.append(mean)
            actions.append(action)
            return policy.actions.restore(action).numpy()

        first = self._env.reset(derive_seed(self._seed, Stream.TRAINING, iteration))
        may_cut = self._settings.cut_short and iteration % WHOLE_EPISODES_EVERY != 0
        rollout = finish_episode(
            self._env, explore, first, lambda steps: may_cut and _has_settled(steps)
        )
        features.append(policy.features(torch.from_numpy(rollout.observations[-1])))
        return Experience(rollout, torch.stack(features), torch.stack(means), torch.stack(actions))

    def update(self, experience: Experience, iteration: int) -> Metrics:
        policy = self.policy
        settings = self._settings
        rollout = experience.rollout

        critic_inputs = self._critic_inputs(experience)
        valuing = self._second_thread.submit(_in_pieces, self.critic, critic_inputs)
        applied = policy.actions(policy.clip(torch.from_numpy(rollout.actions)))
        pairs = torch.cat([experience.features[:-1], applied], dim=-1)
        guidance = self._guidance(rollout, pairs)
        rewards = trgail_reward(guidance, torch.from_numpy(rollout.success), settings.alpha)
        values = valuing.result()
        ends = (torch.from_numpy(rollout.lengths), torch.arange(len(rollout.lengths)))
        values[ends] = self._final_values(rollout, values[ends], guidance)
        is_taken = rollout.is_taken
        advantage = torch.from_numpy(
            advantages(
                rewards.numpy(), values.numpy(), settings.discount, settings.gae_lambda, is_taken
            )
        )
        returns = advantage + values[:-1]

        taken = partial(_taken_rows, is_taken)
        other_updates = self._second_thread.submit(
            self._update_critic_and_discriminator,
            taken(critic_inputs[:-1]),
            taken(pairs),
            taken(returns),
            iteration,
        )
        metrics = {
            "success": float(rollout.outcomes.mean()),
            "reward": taken(rewards).mean().item(),
        }
        if iteration >= self._warmup:
            metrics |= self.actor.update(
                taken(experience.features[:-1]),
                taken(experience.means),
                taken(experience.actions),
                taken(advantage),
                iteration,
                seeded_generator(self._seed, Stream.ACTOR, iteration),
                self._kl_share(metrics["success"]),
            )
        if settings.spread_decay:
            with torch.no_grad():
                policy.log_std.sub_(settings.spread_decay)
        move_toward(self.averaged, policy, 1 - settings.averaging)
        return metrics | other_updates.result()

    def _kl_share(self, success: float) -> float:
        """The steps that suit a poor clone would shake a given policy that seldom fails."""
        if not self._is_from_another_run:
            return 1.0
        return min(max(KL_SHARE_PER_FAILURE * (1 - success), LEAST_KL_SHARE), 1.0)

    @torch.no_grad()
    def _critic_inputs(self, experience: Experience) -> Tensor:
        """In a varied scene the critic also sees the truth, which tells luck from skill.

        Where only the outcome counts, it sees the time too.
        """
        inputs = [experience.features]
        if self._settings.vary:
            truth = self._env.without_errors(experience.rollout.true_observations)
            inputs.append(self.policy.features(torch.from_numpy(truth)))
        if self._settings.judge_outcome:
            steps, arms, _ = experience.features.shape
            elapsed = torch.arange(steps) / STEPS_SCALE - 1
            inputs.append(elapsed[:, None, None].expand(-1, arms, 1))
        return torch.cat(inputs, dim=-1) if len(inputs) > 1 else inputs[0]

    def _final_values(self, rollout: Rollout, estimates: Tensor, guidance: Tensor) -> Tensor:
        """What follows each episode's last step, given the critic's `estimates` of that."""
        settings = self._settings
        succeeded = torch.from_numpy(rollout.outcomes)
        values = estimates
        if settings.judge_outcome and settings.alpha < 1:  # GAIL has no success to judge by.
            # A success lasts for ever, and a failure at the episode's end is never made good.
            lasting_success = (1 - settings.alpha) / discount_rate(settings)
            otherwise = estimates if rollout.is_cut_short else torch.zeros_like(estimates)
            values = torch.where(succeeded, lasting_success, otherwise)
        if rollout.terminated.any():
            guidance = _taken_rows(rollout.is_taken, guidance)
            rewards = absorbing_rewards(guidance, succeeded, settings.alpha)
            terminated = torch.from_numpy(rollout.terminated)
            values = torch.where(terminated, rewards / discount_rate(settings), values)
        return values

    def _guidance(self, rollout: Rollout, pairs: Tensor) -> Tensor:
        """log D of each step, or else its shaped reward."""
        settings = self._settings
        if self.discriminator is None:
            guidance = torch.tensor(rollout.rewards, dtype=torch.float32)
        else:
            guidance = _in_pieces(self.discriminator.log_d, pairs)
        if settings.fade_imitation and settings.alpha < 1:
            guidance *= 1 - torch.from_numpy(rollout.outcomes).float().mean()
        return guidance

    def _update_critic_and_discriminator(
        self, features: Tensor, pairs: Tensor, returns: Tensor, iteration: int
    ) -> Metrics:
        generator = seeded_generator(self._seed, Stream.CRITIC, iteration)
        metrics = {"critic_loss": self.critic.update(features, returns, generator)}
        if self.discriminator is not None and self._settings.alpha:
            generator = seeded_generator(self._seed, Stream.DISCRIMINATOR, iteration)
            metrics["discriminator_loss"] = self.discriminator.update(pairs, generator)
        return metrics

    def _random_episodes(self) -> list[Episode]:
        """They give the scales of observations and actions where no demos do."""
        env = self._env
        seed = derive_seed(self._seed, Stream.WEIGHTS)
        rng = np.random.default_rng(seed)
        largest = np.nan_to_num(env.highest, posinf=1.0)

        def act(_: Array) -> Array:
            noise = rng.standard_normal((env.arms, env.layout.action_dim))
            return (RANDOM_ACTION_SPREAD * largest * noise).astype(np.float32)

        return roll_out(env, act, seed).episodes(env.layout)


def set_cloned_spread(policy: PolicyNetwork, settings: Settings) -> None:
    """The exploration noise with which PPO begins from a policy that already acts sensibly."""
    spread = settings.cloned_spread
    nn.init.constant_(policy.log_std, math.log(spread))
    if GRIPPER in policy.layout.columns:
        nn.init.constant_(policy.log_std[-1:], math.log(min(spread, GRIPPER_SPREAD)))


def _taken_rows(is_taken: Array, values: Tensor) -> Tensor:
    """From (T, arms, ...) to a row for each step that lies within its episode."""
    return values.flatten(0, 1) if is_taken.all() else values[torch.from_numpy(is_taken)]


def _critic_width(policy: PolicyNetwork, settings: Settings) -> int:
    true_features = policy.features.width if settings.vary else 0
    clocks = 1 if settings.judge_outcome else 0
    return policy.features.width + true_features + clocks


def _has_settled(steps: list[Step]) -> bool:
    """Whether many arms have succeeded and hardly any more do. The rest would teach little."""
    if len(steps) <= SETTLING_STEPS:
        return False
    success = steps[-1].success.mean()
    gain = success - steps[-1 - SETTLING_STEPS].success.mean()
    return bool(success >= 0.25 and gain < 0.1 * success)


@torch.no_grad()
def _in_pieces(network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    """The network's one output for each row of `inputs` (steps, arms, width)."""
    pieces = inputs.flatten(0, 1).split(CACHED_ROWS)
    return torch.cat([network(piece) for piece in pieces]).view(inputs.shape[:2])
