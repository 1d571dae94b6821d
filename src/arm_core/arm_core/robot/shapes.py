"""The masses and shapes of an arm's parts, which the simulator and the pictures need."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from arm_core.support.arrays import Array
from arm_core.support.setting_types import NonNegative, Positive, Share

Number = Annotated[float, Field(allow_inf_nan=False)]
Vector = tuple[Number, Number, Number]
Size = tuple[Positive, Positive, Positive]
Part = Literal["link", "base", "left_finger", "right_finger"]


@dataclass(frozen=True)
class Mesh:
    """What a part looks like. It has no mass and touches nothing."""

    file: str  # relative to the profile's file. `load_robot` makes it absolute
    xyz: Vector = (0.0, 0.0, 0.0)  # in the joint's frame, or for the base in the base frame
    rpy: Vector = (0.0, 0.0, 0.0)
    scale: Vector = (1.0, 1.0, 1.0)
    colour: tuple[Share, Share, Share, Share] | None = None
    part: Part = "link"  # that it moves with. A finger's mesh is placed as in the open gripper


@dataclass(frozen=True)
class Link:
    """What a joint carries, apart from the gripper's mass."""

    mass: Positive = 1.5  # kg
    centre: Vector = (0.0, 0.0, 0.0)
    inertia: Vector = (0.01, 0.01, 0.01)  # kg m², about the joint's axes
    # Looks do not make it another arm, and their paths differ between hosts.
    meshes: tuple[Mesh, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Fingers:
    """A gripper as a palm and two parallel fingers. The defaults are the Franka Hand's.

    Sizes are along the gripper's axes: y is the fingers' travel, and z the approach.
    """

    opening: Positive = 0.08  # m between the open fingers
    closed_gap: NonNegative = 0.0  # m that stay between the closed fingers
    speed: Positive = 0.1  # m/s at which that gap changes
    force: Positive = 20.0  # N of each finger
    size: Size = (0.02, 0.012, 0.054)  # m, of each finger
    mass: Positive = 0.03  # kg, of each finger
    overhang: Number = 0.009  # m by which the fingertips reach past the gripper's point
    palm_size: Size = (0.06, 0.2, 0.06)
    palm_mass: Positive = 0.65
    # For a linkage or a hinged jaw: the gaps in m at even steps of the joint, from open to closed.
    gaps: tuple[Positive, ...] = ()
    # The gripper's point and axes in the hand's frame, if the profile's `tool` is elsewhere.
    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if any(wider <= narrower for wider, narrower in pairwise(self._all_gaps)):
            raise ValueError(
                "opening, gaps and closed_gap must each be smaller than the one before"
            )

    @property
    def stroke(self) -> float:
        """How far each finger travels, in m."""
        return (self.opening - self.closed_gap) / 2

    def closure_at(self, travel: Array) -> Array:
        """What the driver's joint reports, from 0 to 1, when each finger has closed by `travel`."""
        if not self.gaps:
            return (travel / self.stroke).clip(0, 1)
        closures, travels = self._linkage()
        return np.interp(travel, travels, closures)

    def travel_at(self, closure: Array | float) -> Array | float:
        """The inverse of `closure_at`, in m."""
        if not self.gaps:
            return self.stroke * closure
        closures, travels = self._linkage()
        return np.interp(closure, closures, travels)

    @property
    def _all_gaps(self) -> tuple[float, ...]:
        return (self.opening, *self.gaps, self.closed_gap)

    def _linkage(self) -> tuple[Array, Array]:
        gaps = np.array(self._all_gaps)
        return np.linspace(0, 1, len(gaps)), (self.opening - gaps) / 2
