"""What a picture is to show. It passes from `Renderer` to the process that draws it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from arm_core.support.arrays import Array

LARGEST_SIDE = 2048  # pixels


@dataclass(frozen=True)
class Camera:
    """An orthographic view, which fills a rectangle of the picture."""

    centre: tuple[float, ...]  # m, the point that it looks at
    azimuth: float  # rad from the x axis, of the side from which it looks
    elevation: float  # rad
    scale: float  # pixels per m
    width: int  # pixels
    height: int
    left: int = 0
    top: int = 0

    def resized(self, factor: float) -> "Camera":
        """The same view in `factor` times as many pixels each way."""
        return replace(
            self,
            scale=factor * self.scale,
            width=int(factor * self.width),
            height=int(factor * self.height),
            left=int(factor * self.left),
            top=int(factor * self.top),
        )

    @property
    def forward(self) -> Array:
        along_table = math.cos(self.elevation) * self._nearer
        return -np.array([*along_table, math.sin(self.elevation)])

    @property
    def up(self) -> Array:
        along_table = -math.sin(self.elevation) * self._nearer
        return np.array([*along_table, math.cos(self.elevation)])

    @property
    def _nearer(self) -> Array:
        return np.array([math.cos(self.azimuth), math.sin(self.azimuth)])


@dataclass(frozen=True)
class Shot:
    """Each view is a camera and a bool for each geom that it shows. The first fills the picture."""

    positions: Array  # (geoms, 3)
    rotations: Array  # (geoms, 9)
    views: list[tuple[Camera, Array]]
    casts_shadow: Array  # (geoms,) bool
    table_height: float  # m


@dataclass(frozen=True)
class Lens:
    """One perspective camera of many arms. Its vectors are (arms, 3), in the frame of `body`."""

    body: int
    position: Array
    forward: Array
    up: Array
    field_of_view: float  # degrees, from top to bottom
    height: int  # pixels
    width: int


@dataclass(frozen=True)
class Look:
    """Of one arm's scene."""

    colours: Array  # (geoms, 4)
    materials: Array  # (geoms,), -1 for none
    backdrop: Array  # (4,)
    light_direction: Array
    ambient: Array  # (3,), a colour
    diffuse: Array


@dataclass(frozen=True)
class CameraShot:
    """Each lens takes a picture of each arm's scene."""

    positions: Array  # (arms, bodies, 3)
    quaternions: Array  # (arms, bodies, 4)
    sizes: Array  # (arms, geoms, 3)
    looks: list[Look]
    lenses: list[Lens]
