"""The replay learner's updates, on features and standardised actions: TD3 with cloning."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.policy.cloner import VELOCITY_NOISE
from arm_core.policy.layers import mlp
from arm_core.policy.network import PolicyNetwork
from arm_core.spaces.hand_view import HAND_VELOCITY
from arm_core.support.arrays import Array
from trgail_ros.algorithms.fast_mlp import FastMlp
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings

CRITICS = 2
TARGET_NOISE = 0.2  # on the actions at which the next state is valued
COPIES_BATCH = 32  # of the demos' edited copies, which only the actor sees
NOISE_ROWS = 1024  # Noise is costly to draw, so each batch takes a slice of one table.


@dataclass(frozen=True)
class Steps:
    """Each array is (rows, width). The demos' rows follow the learner's own."""

    own_rows: int
    pairs: Array  # features, and then actions
    returns: Array  # of the next few steps
    later_features: Array  # after those steps
    bootstrap_weights: Array
    bc_weights: Array


class ActorCritic(nn.Module):
    """The actor and its running average are copies of a policy's head."""

    fits: Tensor  # how many it has made

    def __init__(self, policy: PolicyNetwork, settings: Settings, replay: ReplaySettings) -> None:
        super().__init__()
        self._replay = replay
        self._width = policy.features.width
        self._lowest = policy.actions(policy.lowest).numpy()
        self._highest = policy.actions(policy.highest).numpy()

        sizes = [self._width + policy.layout.action_dim, *settings.critic_layers, 1]
        starts = [mlp(sizes, "relu", output_gain=0.1) for _ in range(CRITICS)]
        # Normalised layers bound what a critic makes of actions that were never tried, as in RLPD.
        self._critics = [FastMlp(layers, "relu", normalise=True) for layers in starts]
        self._targets = [FastMlp(layers, "relu", normalise=True) for layers in starts]
        self.saved = nn.ModuleList([*self._critics, *self._targets])
        self.actor = FastMlp(policy.head, policy.architecture.activation)
        self.averaged = FastMlp(policy.head, policy.architecture.activation)
        self.register_buffer("fits", torch.tensor(0))

        self._copies_noise = np.full(self._width, settings.clone_noise, np.float32)
        if policy.layout.moves_hand:
            velocity = policy.features.of_field(HAND_VELOCITY).numpy()
            self._copies_noise[velocity] = VELOCITY_NOISE

    def act(self, features: Array) -> Array:
        return self.averaged.forward(features).clip(self._lowest, self._highest)

    def fit(
        self,
        steps: Steps,
        copies: Array,
        updates: int,
        copies_weight: float | None,
        rng: np.random.Generator,
    ) -> float:
        """Returns the last loss of a critic. `copies` are the pairs of the demos' edited copies.

        Without a `copies_weight`, with which those are cloned, the actor is left as it is.
        """
        replay = self._replay
        width = self._width
        table_shape = (NOISE_ROWS + max(replay.batch, COPIES_BATCH), steps.pairs.shape[1])
        table = rng.standard_normal(table_shape, np.float32)

        def noise(rows: int) -> Array:
            first = rng.integers(NOISE_ROWS)
            return table[first : first + rows]

        for update in range(updates):
            rows = self._draw_rows(steps, rng)
            later_values = self._values(steps.later_features[rows], noise(len(rows))[:, width:])
            targets = steps.returns[rows] + steps.bootstrap_weights[rows] * later_values
            pairs = steps.pairs[rows]
            pairs[:, :width] += replay.input_noise * noise(len(rows))[:, :width]
            for critic, target in zip(self._critics, self._targets, strict=True):
                errors = critic.forward(pairs) - targets
                critic.descend(errors / len(rows), replay.learning_rate)
                target.move_toward(critic, replay.target_rate)
            if copies_weight is not None:
                copied = copies[rng.integers(len(copies), size=COPIES_BATCH)]
                copied[:, :width] += self._copies_noise * noise(COPIES_BATCH)[:, :width]
                critic = self._critics[update % CRITICS]  # Taking turns halves the cost.
                self._update_actor(critic, pairs, steps.bc_weights[rows], copied, copies_weight)
        self.fits += 1
        return float(np.square(errors).mean())

    def _draw_rows(self, steps: Steps, rng: np.random.Generator) -> Array:
        replay = self._replay
        rows = rng.integers(steps.own_rows, size=replay.batch)
        if len(steps.pairs) > steps.own_rows:
            demo_rows = round(replay.batch * replay.demo_share)
            rows[:demo_rows] = rng.integers(steps.own_rows, len(steps.pairs), size=demo_rows)
        return rows

    def _values(self, features: Array, noise: Array) -> Array:
        """Half way between the targets' mean and the least of them. None is above 1."""
        actions = self.averaged.forward(features) + TARGET_NOISE * noise
        pairs = np.hstack([features, actions.clip(self._lowest, self._highest)])
        values = np.stack([target.forward(pairs) for target in self._targets])
        return np.minimum((values.mean(0) + values.min(0)) / 2, 1)

    def _update_actor(
        self, critic: FastMlp, pairs: Array, bc_weights: Array, copied: Array, copies_weight: float
    ) -> None:
        """The loss is the weighted mean square of the cloning errors, less the mean value."""
        width = self._width
        rows = len(pairs)
        cloned = np.vstack([pairs, copied])
        actions = self.actor.forward(cloned[:, :width])
        gradient = (actions - cloned[:, width:]) * (2 / actions.shape[1])
        gradient[:rows] *= bc_weights
        gradient[:rows] -= self._slopes(critic, pairs[:, :width], actions[:rows])
        gradient[:rows] /= rows
        gradient[rows:] *= copies_weight / len(copied)
        self.actor.descend(gradient, self._replay.learning_rate)
        self.averaged.move_toward(self.actor, self._replay.averaging_rate)

    def _slopes(self, critic: FastMlp, features: Array, actions: Array) -> Array:
        """Of the value by the actions, where that does not lead further past their bounds."""
        values = critic.forward(np.hstack([features, actions.clip(self._lowest, self._highest)]))
        slopes = critic.input_gradient(np.ones_like(values))[:, self._width :]
        leads_out = np.where(slopes > 0, actions > self._highest, actions < self._lowest)
        slopes[leads_out] = 0
        return slopes
