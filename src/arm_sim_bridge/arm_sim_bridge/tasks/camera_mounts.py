"""Where a task's simulated cameras are. Metres, and degrees as a lens's data sheet has them."""

from dataclasses import dataclass

import numpy as np

from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

type Point = tuple[float, float, float]

WORLD = "world"


@dataclass(frozen=True)
class CameraMount:
    """A pinhole camera. `position`, `target` and `up` are in the frame of the body `on`."""

    position: Point
    target: Point  # which is in the middle of the picture
    field_of_view: float = 45.0  # from the top of the picture to its bottom
    on: str = WORLD
    up: Point = (0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        for point in (self.position, self.target, self.up):
            if np.shape(point) != (3,) or not np.isfinite(point).all():
                raise InputError(f"a camera's mount has the point {point!r}. Give three numbers.")
        if not 1 <= self.field_of_view <= 160:
            raise InputError(f"a field of view is {self.field_of_view}. Give 1 to 160 degrees.")
        if not np.cross(np.subtract(self.target, self.position), self.up).any():
            raise InputError("a camera looks along its 'up', or at itself. Give another 'up'.")

    @property
    def axes(self) -> Array:
        """Unit vectors (2, 3): forward and up."""
        forward = np.subtract(self.target, self.position)
        up = np.cross(np.cross(forward, self.up), forward)
        axes = np.stack([forward, up])
        return axes / np.linalg.norm(axes, axis=1, keepdims=True)


FRONT = CameraMount((0.95, 0.04, 0.55), (0.45, 0.04, 0.06), field_of_view=45)
"""Faces the arm across the table."""

WRIST = CameraMount((0.085, 0.0, -0.1), (0.06, 0.0, 0.04), 85, on="hand", up=(1.0, 0.0, 0.0))
"""In front of the palm. It sees the fingertips and what is below them."""

FRONT_AND_WRIST = {"front": FRONT, "wrist": WRIST}
