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

    def derived_features(
        self, own: list[Column], hand: list[Column] | None, symmetry: int
    ) -> list[Column]:
        """Its axes, which never jump. Then its place and those axes, in the hand's frame.

        Of a symmetric body it gives only what is the same in all turns that look alike.
        """
        x_axis, y_axis, z_axis = _axes(*own[3:])
        shown_axes = [x_axis, y_axis] if symmetry == 1 else [z_axis]
        features = [value for axis in shown_axes for value in axis]
        heading = (x_axis[0], y_axis[0])  # of the base's x axis, in the body's frame
        if hand is not None:
            hand_axes = _axes(*hand[3:])
            offset = [own[index] - hand[index] for index in range(3)]
            for vector in (offset, *shown_axes):
                features += [_dot(axis, vector) for axis in hand_axes]
            heading = (_dot(hand_axes[0], x_axis), _dot(hand_axes[0], y_axis))
        if symmetry > 1:
            features += _multiple_angle(*heading, symmetry)
        return features


def _multiple_angle(cosine: Column, sine: Column, times: int) -> list[Column]:
    """The cosine and the sine of `times` the angle, as a complex number's power."""
    real = cosine
    imaginary = sine
    for _ in range(times - 1):
        real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
    return [real, imaginary]


def _axes(w: Column, x: Column, y: Column, z: Column) -> list[list[Column]]:
    """The columns of a unit quaternion's rotation matrix."""
    return [
        [w * w + x * x - y * y - z * z, (x * y + w * z) * 2, (x * z - w * y) * 2],
        [(x * y - w * z) * 2, w * w - x * x + y * y - z * z, (y * z + w * x) * 2],
        [(x * z + w * y) * 2, (y * z - w * x) * 2, w * w - x * x - y * y + z * z],
    ]


def _dot(a: list[Column], b: list[Column]) -> Column:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
