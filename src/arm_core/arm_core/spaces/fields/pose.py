"""Where something is and how it is turned."""

import numpy as np

from arm_core.spaces.fields.kind import Column, FieldKind
from arm_core.support.arrays import Array

UNIT_TOLERANCE = 0.01
ROUND = 0  # the symmetry of a body that looks the same however it is turned about its z axis


class Pose(FieldKind):
    """x, y and z in the base frame, in m, and then a unit quaternion as w, x, y, z."""

    name = "pose"
    is_located = True
    is_oriented = True

    def fits(self, shape: tuple[int, ...]) -> bool:
        return shape == (7,)

    def from_pose(self, position: Array, quaternion: Array) -> Array:
        return np.concatenate([position, quaternion], axis=-1)

    def problem(self, values: Array) -> str | None:
        lengths = np.linalg.norm(values[..., 3:], axis=-1)
        if (np.abs(lengths - 1) > UNIT_TOLERANCE).any():
            return "has an orientation that is not a unit quaternion"
        return None

    def plain_columns(self, width: int) -> range:
        # q and −q are the same rotation, so a network is never shown the quaternion itself.
        return range(3)

    def derived_features(self, own: list[Column], hand: list[Column] | None) -> list[Column]:
        """Its x and y axes, which never jump. Then those and its place, in the hand's frame."""
        x_axis, y_axis, _ = _axes(*own[3:])
        features = [*x_axis, *y_axis]
        if hand is None:
            return features
        hand_axes = _axes(*hand[3:])
        offset = [own[index] - hand[index] for index in range(3)]
        for vector in (offset, x_axis, y_axis):
            features += [_dot(axis, vector) for axis in hand_axes]
        return features


def _axes(w: Column, x: Column, y: Column, z: Column) -> list[list[Column]]:
    """The columns of a unit quaternion's rotation matrix."""
    return [
        [w * w + x * x - y * y - z * z, (x * y + w * z) * 2, (x * z - w * y) * 2],
        [(x * y - w * z) * 2, w * w - x * x + y * y - z * z, (y * z + w * x) * 2],
        [(x * z + w * y) * 2, (y * z - w * x) * 2, w * w - x * x - y * y + z * z],
    ]


def _dot(a: list[Column], b: list[Column]) -> Column:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
