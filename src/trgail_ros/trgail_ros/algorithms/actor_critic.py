"""The replay learner's updates, on features and standardised actions.

The critic's values lie between 0 and 1, and it learns them by cross-entropy. The actor climbs
their logarithm, so a step that is far from success counts as much as one that is near it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.policy.layers import mlp
from arm_core.policy.network import PolicyNetwork
from arm_core.spaces.hand_view import HAND_VELOCITY
from arm_core.support.arrays import Array
from trgail_ros.algorithms.fast_mlp import FastMlp
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings

CRITIC_UPDATES_PER_ACTOR_UPDATE = 2
DEMO_BATCH = 32
DEMO_VELOCITY_NOISE = 2.0  # as in cloning
OWN_VELOCITY_NOISE = 1.0
STEEPEST_SLOPE = 2.0  # of the critic's, in multiples of their root mean square
SLOPE_AVERAGING = 0.02
NOISE_ROWS = 1024  # Noise is costly to draw, so each batch takes a slice of one table.


@dataclass(frozen=True)
class Steps:
    """Each array is (rows, width)."""

    pairs: Array  # features, and then actions
    returns: Array
    bc_weights: Array


@dataclass(frozen=True)
class Guidance:
    """How hard the actor is pulled, beside its cloning of the drawn steps."""

    critic_weight: float
    demo_weight: float


class ActorCritic(nn.Module):
    """The actor and its running average are copies of a policy's head."""

    slope_scale: Tensor
    fits: Tensor  # how many it has made

    def __init__(self, policy: PolicyNetwork, settings: Settings, replay: ReplaySettings) -> None:
        super().__init__()
        self._replay = replay
        self._width = policy.features.width
        self._lowest = policy.actions(policy.lowest).numpy()
        self._highest = policy.actions(policy.highest).numpy()

        sizes = [self._width + policy.layout.action_dim, *settings.critic_layers, 1]
        critic_layers = mlp(sizes, "relu", output_gain=0.1)
        # Normalised layers bound what it makes of actions that were never tried, as in RLPD.
        self.critic = FastMlp(critic_layers, "relu", normalise=True)
        self.target = FastMlp(critic_layers, "relu", normalise=True)
        self.actor = FastMlp(policy.head, policy.architecture.activation)
        self.averaged = FastMlp(policy.head, policy.architecture.activation)
        self.register_buffer("slope_scale", torch.zeros(()))
        self.register_buffer("fits", torch.tensor(0))

        self._own_noise = np.full(self._width, replay.input_noise, np.float32)
        self._demo_noise = np.full(self._width, settings.clone_noise, np.float32)
        if policy.layout.moves_hand:
            velocity = policy.features.of_field(HAND_VELOCITY).numpy()
            self._own_noise[velocity] = OWN_VELOCITY_NOISE
            self._demo_noise[velocity] = DEMO_VELOCITY_NOISE

    def act(self, features: Array) -> Array:
        return self.averaged.forward(features).clip(self._lowest, self._highest)

    def values(self, features: Array) -> Array:
        """Of the states, under the averaged actor, as (rows,)."""
        pairs = np.hstack([features, self.act(features)])
        return _sigmoid(self.target.forward(pairs))[:, 0]

    def fit(
        self,
        steps: Steps,
        demo_pairs: Array,
        updates: int,
        guidance: Guidance | None,
        rng: np.random.Generator,
    ) -> float:
        """Returns the critic's last error. Without `guidance` the actor is left as it is."""
        replay = self._replay
        width = self._width
        table = rng.standard_normal((NOISE_ROWS + replay.batch + DEMO_BATCH, width), np.float32)

        def noisy(pairs: Array, spread: Array | float) -> Array:
            first = rng.integers(NOISE_ROWS)
            pairs[:, :width] += spread * table[first : first + len(pairs)]
            return pairs

        for update in range(updates):
            rows = rng.integers(len(steps.pairs), size=replay.batch)
            logits = self.critic.forward(noisy(steps.pairs[rows], replay.input_noise))
            errors = _sigmoid(logits) - steps.returns[rows]
            self.critic.descend(errors / replay.batch, replay.learning_rate)
            self.target.move_toward(self.critic, replay.target_rate)
            if guidance and update % CRITIC_UPDATES_PER_ACTOR_UPDATE == 0:
                own = steps.pairs[rows]
                demos = demo_pairs[rng.integers(len(demo_pairs), size=DEMO_BATCH)]
                seen = [noisy(own.copy(), self._own_noise), noisy(demos, self._demo_noise)]
                self._update_actor(own, np.vstack(seen), steps.bc_weights[rows], guidance)
        self.fits += 1
        return float(np.square(errors).mean())

    def _update_actor(self, own: Array, seen: Array, bc_weights: Array, guidance: Guidance) -> None:
        """`seen` holds the pairs of `own` and then of demos, with noise on their features."""
        replay = self._replay
        batch = len(own)
        actions = self.actor.forward(seen[:, : self._width])
        gradient = actions - seen[:, self._width :]  # of half the squared error of cloning
        gradient[:batch] *= bc_weights
        gradient[:batch] -= guidance.critic_weight * self._slopes(own, actions[:batch])
        gradient[:batch] /= batch
        gradient[batch:] *= guidance.demo_weight / DEMO_BATCH
        self.actor.descend(gradient, replay.learning_rate)
        self.averaged.move_toward(self.actor, replay.averaging_rate)

    def _slopes(self, pairs: Array, actions: Array) -> Array:
        """Of the log value by the actions. They are scaled to about 1, whatever the task."""
        pairs[:, self._width :] = actions.clip(self._lowest, self._highest)
        values = _sigmoid(self.critic.forward(pairs))
        slopes = self.critic.input_gradient(1 - values)[:, self._width :]

        scale = float(np.sqrt(np.square(slopes).mean()))
        average = float(self.slope_scale) or scale
        self.slope_scale.fill_(average + SLOPE_AVERAGING * (scale - average))
        slopes = (slopes / (average + 1e-9)).clip(-STEEPEST_SLOPE, STEEPEST_SLOPE)
        leads_out = np.where(slopes > 0, actions > self._highest, actions < self._lowest)
        slopes[leads_out] = 0
        return slopes


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
