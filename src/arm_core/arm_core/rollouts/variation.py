"""How a scene may differ from the nominal one. Each episode draws its own values."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from arm_core.support.arrays import Array

type Amount = float | tuple[float, float]
"""A number, or a range from which one is drawn."""

type Texture = Literal["plain", "checks", "stripes", "clouds", "dots", "tiles", "wood"]

LOOK_LIMITS = {
    "light_change": (0, 1),
    "scene_colour": (0, 1),
    "scene_hue": (0, 360),
    "object_hue": (0, 180),
    "camera_offset": (0, 0.2),
    "camera_turn": (0, 0.5),
}
LIMITS = {
    "object_scale": (0.25, 4),
    "object_mass": (0.01, 100),
    "friction": (0.1, 10),
    "joint_friction": (0, 50),
    "gravity_error": (0, 1),
    "servo_lag": (0, 0.5),
    "gripper_speed": (0.1, 10),
    "gripper_bias": (0, 0.5),
    "start_offset": (0, 0.3),
    "goal_offset": (0, 0.5),
    "pose_bias": (0, 0.2),
    "pose_noise": (0, 0.1),
    "pose_delay": (0, 2),
    "pose_dropout": (0, 0.9),
    "nominal_share": (0, 0.9),
}


@dataclass(frozen=True)
class Variation:
    """The defaults are the nominal scene. docs/how-to/variation.md explains each."""

    object_scale: Amount = 1.0  # of its width
    object_mass: Amount = 1.0
    friction: Amount = 1.0
    joint_friction: Amount = 0.0  # Nm
    gravity_error: Amount = 0.0  # the share of the arm's weight that is not compensated, either way
    servo_lag: Amount = 0.0  # s by which the joints follow a steady motion
    gripper_speed: Amount = 1.0
    gripper_bias: Amount = 0.0  # of its closure, either way
    start_offset: Amount = 0.0  # m, of the hand
    goal_offset: Amount = 0.0  # m, along the table
    pose_bias: Amount = 0.0  # m, in a random direction
    pose_noise: Amount = 0.0  # m, on each axis
    pose_delay: Amount = 0.0  # s
    pose_dropout: Amount = 0.0  # the share of steps on which the last pose is repeated
    nominal_share: float = 0.0  # of the draws from a range that begins at 0, which give just 0
    forbid_taps: bool = False  # whether any force over the limit stops the arm, however short

    # These change only what cameras see. docs/how-to/simulated-cameras.md explains each.
    light_change: Amount = 0.0  # of its direction, brightness and tint. 1 is the most.
    scene_colour: Amount = 0.0  # the share of a random paint, on the arm, the table and the room
    scene_hue: Amount = (0.0, 360.0)  # degrees, of that paint
    object_hue: Amount = 0.0  # degrees by which the hues of the task's things turn, either way
    textures: tuple[Texture, ...] = ()  # from which the table and the floor each get one
    camera_offset: Amount = 0.0  # m, in a random direction
    camera_turn: Amount = 0.0  # rad, about a random axis

    def __post_init__(self) -> None:
        for name, (least, most) in (LIMITS | LOOK_LIMITS).items():
            low, high = self.range_of(name)
            if not least <= low <= high <= most:
                remedy = f"Give a number or a range [low, high], within {least:g} to {most:g}"
                raise ValueError(f"{name} is {getattr(self, name)}. {remedy}")

    def range_of(self, name: str) -> tuple[float, float]:
        amount = getattr(self, name)
        return amount if isinstance(amount, tuple) else (amount, amount)

    def varies(self, name: str) -> bool:
        return self.range_of(name) != NOMINAL.range_of(name)

    @property
    def without_looks(self) -> "Variation":
        return replace(
            self, **{name: getattr(NOMINAL, name) for name in (*LOOK_LIMITS, "textures")}
        )

    @property
    def is_only_of_looks(self) -> bool:
        """Then the physics is exactly that of a scene with no variation."""
        nominal = replace(NOMINAL, nominal_share=self.nominal_share)
        return self != nominal and self.without_looks == nominal

    def draw(self, name: str, rng: np.random.Generator, arms: int) -> Array:
        """A value for each arm. A factor is as likely to double as to halve."""
        low, high = self.range_of(name)
        shares = rng.random(arms)
        if low == 0 and self.nominal_share:
            shares = ((shares - self.nominal_share) / (1 - self.nominal_share)).clip(0)
        is_factor = getattr(NOMINAL, name) == 1
        return low * (high / low) ** shares if is_factor else low + (high - low) * shares


NOMINAL = Variation()


def random_directions(rng: np.random.Generator, count: int, dimensions: int = 3) -> Array:
    directions = rng.normal(size=(count, dimensions))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)
