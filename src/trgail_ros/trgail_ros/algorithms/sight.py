"""The encoder through which the replay learner sees, and the two losses that train it.

It learns to predict the actions of good episodes, and to redraw the pictures of all episodes, as a
spatial autoencoder does. The second keeps it following an object that the demos never had there.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.datasets.episode import Episode
from arm_core.policy.cloner import VELOCITY_NOISE, stack_steps
from arm_core.policy.encoder import Encoder
from arm_core.policy.graph_splitting import PICTURE_FEATURES
from arm_core.policy.layers import mlp
from arm_core.policy.network import Architecture, Bounds, PolicyNetwork
from arm_core.policy.optimiser import Muon
from arm_core.spaces.hand_view import HAND_VELOCITY
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array

CHUNK = 8  # Predicting so many actions at once averages out an operator's tremor.
BATCH = 32
WARMUP_UPDATES = 30
FIELD_NOISE = 0.1
SKETCH_SIDE = 8  # pixels of a redrawn picture
DECODER_WIDTH = 64
ENCODED_AT_ONCE = 128


@dataclass(frozen=True)
class SeenSteps:
    """Episodes end to end. `rows` are those of their steps in `pictures`."""

    pictures: Array  # as the encoder has prepared them
    rows: Array
    episodes: Sequence[Episode]
    demo_count: int  # The first so many episodes are the demos.


@dataclass(frozen=True)
class SightSchedule:
    updates: int
    learning_rate: float  # at the first update. It falls to 0 at the last.
    redrawing: float  # the weight of that loss
    keeps_encoder: bool = False  # Then only the networks behind it learn.


class Sight(nn.Module):
    mean_sketch: Tensor
    sketch_spread: Tensor

    def __init__(
        self, layout: Layout, demos: Sequence[Episode], bounds: Bounds, architecture: Architecture
    ) -> None:
        super().__init__()
        architecture = replace(architecture, chunk=CHUNK)
        self.clone = PolicyNetwork.for_sample(layout, architecture, *stack_steps(demos), bounds)
        sketch_width = len(layout.cameras) * 3 * SKETCH_SIDE**2
        self.decoder = mlp([self.encoder.width, DECODER_WIDTH, sketch_width], "relu", 0.1)
        self.register_buffer("mean_sketch", torch.zeros(sketch_width))
        self.register_buffer("sketch_spread", torch.zeros(()))
        self._heads = [*self.clone.head.parameters(), *self.decoder.parameters()]
        self._noise = torch.full((self.clone.features.width,), FIELD_NOISE)
        if layout.moves_hand:
            self._noise[self.clone.features.of_field(HAND_VELOCITY)] = VELOCITY_NOISE

    @property
    def encoder(self) -> Encoder:
        assert self.clone.encoder is not None
        return self.clone.encoder

    @torch.no_grad()
    def set_encoder(self, weights: Sequence[Array]) -> None:
        for own, given in zip(self.encoder.parameters(), weights, strict=True):
            own.copy_(torch.from_numpy(given))

    @torch.no_grad()
    def encode(self, prepared: Array) -> Array:
        """(N, encoder.width)."""
        starts = range(0, len(prepared), ENCODED_AT_ONCE)
        parts = (torch.tensor(prepared[start : start + ENCODED_AT_ONCE]) for start in starts)
        return torch.cat([self.encoder(part) for part in parts]).numpy()

    @torch.no_grad()
    def hand_over(self, actor: PolicyNetwork) -> None:
        """Make the actor, which takes the features as a field, act as the clone here does.

        An actor that cloned the demos' fixed features would learn them by heart. This clone has
        seen each picture in many variations.
        """
        points = actor.features.of_field(PICTURE_FEATURES)
        is_field = torch.ones(actor.features.width, dtype=torch.bool)
        is_field[points] = False
        order = torch.cat([is_field.nonzero()[:, 0], points])
        scales = actor.features.standardiser
        scales.mean[points] = 0
        scales.scale[points] = 1

        weights = self.clone.head.state_dict()
        *_, last_weight, last_bias = weights
        for name in (last_weight, last_bias):
            weights[name] = weights[name][: actor.layout.action_dim]
        weights["0.weight"] = weights["0.weight"][:, order.argsort()]
        actor.head.load_state_dict(weights)

    def fit(
        self,
        steps: SeenSteps,
        schedule: SightSchedule,
        generator: torch.Generator,
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        encoder_weights = [] if schedule.keeps_encoder else list(self.encoder.parameters())
        optimiser = Muon([*encoder_weights, *self._heads])
        clone = self.clone
        observations, actions = stack_steps(steps.episodes)
        fields = clone.features(observations)
        actions = clone.actions(clone.clip(actions))
        lengths = np.array([len(episode) for episode in steps.episodes])
        last_rows = torch.tensor(lengths.cumsum().repeat(lengths) - 1)
        weights = torch.tensor(np.concatenate([*map(_is_worth_cloning, steps.episodes)])).float()
        demo_steps = int(lengths[: steps.demo_count].sum())
        if not self.sketch_spread:
            sample = torch.randint(demo_steps, (256,), generator=generator)
            sketches = _sketch(torch.from_numpy(steps.pictures[steps.rows[sample]]))
            self.mean_sketch = sketches.mean(0)
            self.sketch_spread = (sketches - self.mean_sketch).std().clamp(min=1)

        for update in range(schedule.updates):
            check_stop()
            rows = torch.randint(len(actions), (BATCH,), generator=generator)
            rows[: BATCH // 3].random_(demo_steps, generator=generator)
            pictures = torch.from_numpy(steps.pictures[steps.rows[rows]])
            with torch.set_grad_enabled(not schedule.keeps_encoder):
                points = self.encoder(pictures, generator)

            noise = self._noise * torch.randn((BATCH, len(self._noise)), generator=generator)
            predicted = clone.head(torch.cat([fields[rows] + noise, points], dim=1))
            ahead = rows[:, None] + torch.arange(CHUNK)
            chunks = actions[ahead.minimum(last_rows[rows, None])].flatten(1)
            cloning_loss = (weights[rows] * (predicted - chunks).square().mean(1)).mean()
            sketches = (_sketch(pictures) - self.mean_sketch) / self.sketch_spread
            redrawing_loss = (self.decoder(points) - sketches).square().mean()
            loss = cloning_loss + schedule.redrawing * redrawing_loss
            # Without a warm-up, the first steps would shake a trained encoder.
            share = min(update / WARMUP_UPDATES, 1 - update / schedule.updates)
            optimiser.descend(loss, share * schedule.learning_rate)


def _is_worth_cloning(episode: Episode) -> Array:
    """A bool for each step. A person's corrections are, however the episode ended."""
    return episode.demonstrated & (episode.outcome is not False or episode.intervened is not None)


def _sketch(prepared: Tensor) -> Tensor:
    """Each step's pictures, shrunk and side by side."""
    pictures = prepared.flatten(0, 1).permute(0, 3, 1, 2)
    small = nn.functional.interpolate(pictures, SKETCH_SIDE, mode="bilinear", antialias=True)
    return small.permute(0, 2, 3, 1).reshape(len(prepared), -1).float()
