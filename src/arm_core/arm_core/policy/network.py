"""The one family of policy networks, π(action | observation, β).

It is an MLP, optionally behind an LSTM, that gives a Gaussian or a mixture of Gaussians over
standardised actions. If its layout has cameras, an encoder of their pictures feeds it too.
`export` turns it into the file that acts.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from arm_core.policy.augmentation import MOST_SHIFT
from arm_core.policy.encoder import PICTURE_SIZE, Encoder, PictureEncoder
from arm_core.policy.features import LEAST_SCALE, ColumnPairs, Compander, Features, Standardiser
from arm_core.policy.layers import Activation, gaussian_log_density, mlp, seeded_weights
from arm_core.policy.pretrained import PretrainedEncoder
from arm_core.spaces.layout import Layout

type Bounds = tuple[Tensor, Tensor]
"""The lowest and the highest action, each (action_dim,)."""


@dataclass(frozen=True)
class Architecture:
    layers: tuple[int, ...]  # the MLP's hidden widths
    activation: Activation = "relu"
    position_offsets: bool = True
    takes_beta: bool = False
    memory: int = 0  # the LSTM's width, or 0 for none
    window: int = 1  # The LSTM learns on so many steps, so it starts afresh after so many.
    components: int = 1  # of the mixture
    output_gain: float = 0.01  # of the last layer's first weights
    chunk: int = 1  # It predicts the actions of so many steps at once,
    chunk_run: int = 1  # and the exported policy carries out so many before it looks again.
    picture_size: int = PICTURE_SIZE  # pixels along each side, after resizing
    picture_shift: int = MOST_SHIFT  # pixels, by which the small encoder shifts them in training
    pretrained: str | None = None  # a model's name or folder, in place of the small encoder


class PolicyNetwork(nn.Module):
    lowest: Tensor
    highest: Tensor

    def __init__(
        self, architecture: Architecture, features: Features, actions: Standardiser, bounds: Bounds
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.layout = features.layout
        self.features = features
        self.actions = actions
        self.beta = 0.0  # at which `mean` acts
        self.register_buffer("lowest", bounds[0], persistent=False)
        self.register_buffer("highest", bounds[1], persistent=False)

        self.encoder = _encoder(self.layout, architecture)
        self.picture_width = self.encoder.width if self.encoder is not None else 0
        inputs = features.width + self.picture_width + architecture.takes_beta
        self.lstm = nn.LSTM(inputs, architecture.memory) if architecture.memory else None
        action_dim = self.layout.action_dim
        outputs = architecture.chunk * action_dim
        if architecture.components == 1:
            log_std = torch.zeros(action_dim)
        else:
            outputs = architecture.components * (1 + outputs)  # a logit and a mean for each
            log_std = torch.zeros(architecture.components, action_dim)
        sizes = [inputs + architecture.memory, *architecture.layers, outputs]
        self.head = mlp(sizes, architecture.activation, architecture.output_gain)
        # A spread that followed the state would excuse the network from fitting the hard states.
        self.log_std = nn.Parameter(log_std)

    @classmethod
    def for_sample(
        cls,
        layout: Layout,
        architecture: Architecture,
        observations: Tensor,
        actions: Tensor,
        bounds: Bounds,
        pairs: ColumnPairs = (),
    ) -> "PolicyNetwork":
        """A new network, scaled to these rows of observations and actions."""
        features = Features.fit(layout, observations, architecture.position_offsets, pairs)
        least_scale = layout.action_rules.least_scale if layout.action_rules else LEAST_SCALE
        scales = Standardiser.fit(actions.clamp(*bounds), least_scale)
        if layout.moves_hand:
            scales = Compander.fit_to(actions.clamp(*bounds), *bounds)
        return cls(architecture, features, scales, bounds)

    @classmethod
    def from_checkpoint(
        cls,
        layout: Layout,
        architecture: Architecture,
        bounds: Bounds,
        weights: Mapping[str, Tensor],
        prefix: str,
    ) -> "PolicyNetwork":
        """The network that is stored under `prefix`, with the features that it was given then."""
        own = {
            name.removeprefix(prefix): values
            for name, values in weights.items()
            if name.startswith(prefix)
        }
        scales = Standardiser(own["features.standardiser.mean"], own["features.standardiser.scale"])
        features = Features(layout, own["features.projection"], scales)
        actions = Standardiser(own["actions.mean"], own["actions.scale"])
        if "actions.knee" in own:
            actions = Compander(actions.mean, actions.scale, own["actions.knee"])
        with seeded_weights(0):
            network = cls(architecture, features, actions, bounds)
        network.load_state_dict(own)
        return network

    def with_pictures(
        self, features: Tensor, prepared: Tensor, generator: torch.Generator | None = None
    ) -> Tensor:
        """What `mean` takes if there are cameras. The other arguments are the encoder's."""
        assert self.encoder is not None
        return torch.cat([features, self.encoder(prepared, generator)], dim=-1)

    def mean(self, features: Tensor) -> Tensor:
        """The standardised mean of the next action, with one Gaussian and no memory."""
        if self.architecture.takes_beta:
            features = nn.functional.pad(features, (0, 1), value=self.beta)
        means = self.head(features)
        return means if self.architecture.chunk == 1 else means[..., : self.layout.action_dim]

    def forward(self, observations: Tensor) -> Tensor:
        """That mean in the layout's units, within the bounds."""
        return self.clip(self.actions.restore(self.mean(self.features(observations))))

    def clip(self, actions: Tensor) -> Tensor:
        return actions.clamp(self.lowest, self.highest)

    def log_likelihood(self, inputs: Tensor, actions: Tensor, least_spread: float = 0) -> Tensor:
        """Of standardised actions, given the features and any β. All are (window, batch, ...).

        The actions of a chunk, or of its first steps, stand side by side.
        """
        if self.lstm is not None:
            inputs = torch.cat([inputs, self.lstm(inputs)[0]], dim=-1)
        outputs = self.head(inputs.flatten(0, 1))
        rows = actions.flatten(0, 1)
        log_std = self.log_std.clamp(min=math.log(least_spread)) if least_spread else self.log_std
        width = rows.shape[1]
        if self.architecture.chunk > 1:
            log_std = log_std.tile(width // self.layout.action_dim)
        if self.architecture.components == 1:
            return gaussian_log_density(rows, outputs[:, :width], log_std).view(actions.shape[:2])
        components = outputs.view(len(rows), self.architecture.components, -1)
        log_weights = components[..., 0].log_softmax(-1)
        densities = gaussian_log_density(rows[:, None], components[..., 1 : 1 + width], log_std)
        return (densities + log_weights).logsumexp(-1).view(actions.shape[:2])


def _encoder(layout: Layout, architecture: Architecture) -> Encoder | None:
    if not layout.cameras:
        return None
    if architecture.pretrained:
        return PretrainedEncoder(layout.cameras, architecture.picture_size, architecture.pretrained)
    return PictureEncoder(layout.cameras, architecture.picture_size, architecture.picture_shift)
