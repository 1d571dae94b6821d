"""What a network sees of an observation. Each field's kind decides its part."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import torch
from torch import Tensor, nn

from arm_core.spaces.fields.kind import Column
from arm_core.spaces.layout import HAND, Layout

# In m, rad or rad/s. What barely varies in a few demos must not be magnified without end.
LEAST_SCALE = 0.1
FEATURE_LIMIT = 10.0  # standard deviations
CLOSE_UPS = (0.03, 0.006)  # m, within which a policy with hand actions sees an offset magnified
LEAST_KNEE = 0.05  # of the largest action
NO_KNEE = 100.0

type ColumnPairs = Sequence[tuple[int, int]]


class Standardiser(nn.Module):
    """Shifts and scales each column to a mean of 0 and a spread of 1."""

    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", scale)

    @classmethod
    def fit(cls, sample: Tensor, least_scale: float = LEAST_SCALE) -> "Standardiser":
        if not sample.shape[1]:  # A policy may see nothing but pictures.
            return cls(sample.new_zeros(0), sample.new_ones(0))
        return cls(sample.mean(0), sample.std(0, correction=0).clamp(min=least_scale))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.scale

    def restore(self, standardised: Tensor) -> Tensor:
        return standardised * self.scale + self.mean


class Compander(Standardiser):
    """Is linear up to each column's `knee`, and logarithmic beyond it.

    A network then tells a step of 1 mm from one of 2 mm as well as one of 2 cm from one of 4 cm,
    and its exploration is as fine as its motion.
    """

    knee: Tensor

    def __init__(self, mean: Tensor, scale: Tensor, knee: Tensor) -> None:
        super().__init__(mean, scale)
        self.register_buffer("knee", knee)

    @classmethod
    def fit_to(cls, sample: Tensor, lowest: Tensor, highest: Tensor) -> "Compander":
        """The knee is the usual size of a value. A gripper's is 0 or 1, and is left as it is."""
        knee = sample.abs().median(0).values.maximum(LEAST_KNEE * highest.abs()).clamp(min=1e-4)
        knee = torch.where(lowest < 0, knee, NO_KNEE)
        scales = Standardiser.fit((sample / knee).asinh(), least_scale=0.5 / NO_KNEE)
        return cls(scales.mean, scales.scale.where(lowest >= 0, scales.scale.clamp(min=0.5)), knee)

    def forward(self, values: Tensor) -> Tensor:
        return super().forward((values / self.knee).asinh())

    def restore(self, standardised: Tensor) -> Tensor:
        return super().restore(standardised).clamp(-10, 10).sinh() * self.knee


class Features(nn.Module):
    """From observations (..., obs_dim) to standardised features (..., width).

    `projection` gives those that are linear in the observation. The close-ups follow them, which
    are the tanh of `close_ups`' projection, and then the derived ones.
    """

    projection: Tensor
    close_ups: Tensor

    def __init__(self, layout: Layout, projection: Tensor, standardiser: Standardiser) -> None:
        super().__init__()
        self.layout = layout
        self.register_buffer("projection", projection)
        self.register_buffer("close_ups", _close_ups(layout), persistent=False)
        self.standardiser = standardiser
        self.width = len(standardiser.mean)

    @classmethod
    def fit(
        cls, layout: Layout, observations: Tensor, with_offsets: bool, pairs: ColumnPairs = ()
    ) -> "Features":
        """`with_offsets` adds the difference between each two positions, and `pairs` theirs."""
        identity = torch.eye(layout.obs_dim)
        differences = [identity[:, [first]] - identity[:, [second]] for first, second in pairs]
        projection = torch.cat([_projection(layout, with_offsets), *differences], dim=1)
        sample = _unscaled(layout, projection, _close_ups(layout), observations)
        return cls(layout, projection, Standardiser.fit(sample))

    def of_field(self, name: str) -> Tensor:
        """The indices of the linear features that come from this field."""
        return self.projection[self.layout.columns[name]].any(0).nonzero()[:, 0]

    def forward(self, observations: Tensor) -> Tensor:
        if self.width == self.projection.shape[1]:  # Nothing is derived, as on the paper's arm.
            unscaled = observations @ self.projection
        else:
            unscaled = _unscaled(self.layout, self.projection, self.close_ups, observations)
        return self.standardiser(unscaled).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)


def derived_features(layout: Layout, column: Callable[[int], Column]) -> list[Column]:
    """The features that are not linear. `column` gives one column of the observations."""
    values = {
        name: [column(index) for index in range(columns.start, columns.stop)]
        for name, columns in layout.columns.items()
    }
    features = []
    for name, own in values.items():
        field = layout.field(name)
        is_like_hand = name != HAND and HAND in values and layout.field(HAND).kind == field.kind
        hand = values[HAND] if is_like_hand else None
        features += field.rules.derived_features(own, hand, field.symmetry)
    return features


def _unscaled(
    layout: Layout, projection: Tensor, close_ups: Tensor, observations: Tensor
) -> Tensor:
    parts = [observations @ projection, (observations @ close_ups).tanh()]
    # These are hundreds of small operations, which NumPy does five times as fast.
    columns = np.moveaxis(observations.cpu().numpy(), -1, 0).copy()
    derived = derived_features(layout, columns.__getitem__)
    if derived:
        parts.append(observations.new_tensor(np.stack(derived, axis=-1)))
    return torch.cat(parts, dim=-1)


def _close_ups(layout: Layout) -> Tensor:
    """A grasp or a fit turns on millimetres, which are lost in an offset that spans a table."""
    no_columns = torch.zeros(layout.obs_dim, 0)
    offsets = _offsets(layout) if layout.moves_hand else []
    return torch.cat(
        [no_columns, *(offset / reach for reach in CLOSE_UPS for offset in offsets)], 1
    )


def _offsets(layout: Layout) -> list[Tensor]:
    """For each two positions, the projection (obs_dim, 3) that gives their difference."""
    identity = torch.eye(layout.obs_dim)
    points = [identity[:, layout.columns[name]][:, :3] for name in layout.located]
    return [a - b for a, b in combinations(points, 2)]


def _projection(layout: Layout, with_offsets: bool) -> Tensor:
    identity = torch.eye(layout.obs_dim)
    plain = [identity[:, :0]]
    for name, own_columns in layout.columns.items():
        columns = identity[:, own_columns]
        plain.append(columns[:, list(layout.field(name).rules.plain_columns(columns.shape[1]))])
    offsets = _offsets(layout) if with_offsets else []
    return torch.cat([*plain, *offsets], dim=1)
