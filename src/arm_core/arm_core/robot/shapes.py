"""The masses and shapes of an arm's parts, which the simulator and the pictures need."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from arm_core.support.setting_types import Positive

Number = Annotated[float, Field(allow_inf_nan=False)]
Vector = tuple[Number, Number, Number]


@dataclass(frozen=True)
class Link:
    """What a joint carries."""

    mass: Positive = 1.5  # kg
    centre: Vector = (0.0, 0.0, 0.0)
    inertia: Vector = (0.01, 0.01, 0.01)  # kg m², about the joint's axes


@dataclass(frozen=True)
class Fingers:
    """A gripper as two parallel fingers. The defaults are the Franka Hand's."""

    opening: Positive = 0.08  # m between the open fingers
