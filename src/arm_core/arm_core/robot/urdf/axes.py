"""Choose the axes of a hand's frame."""

import numpy as np

from arm_core.support.arrays import Array

SNAP_WITHIN = np.cos(np.radians(35))


def snapped(direction: Array, candidates: Array) -> Array:
    """The first of the unit `candidates` (n, 3) that is near `direction` or its opposite.

    Parts are drawn along their frames' axes, and a centre of mass shows only roughly along which.
    """
    direction = unit(direction)
    for candidate in candidates:
        if abs(candidate @ direction) > SNAP_WITHIN:
            return candidate * np.sign(candidate @ direction)
    return direction


def across(vector: Array, axis: Array) -> Array:
    """Without its part along the unit `axis`."""
    return vector - (vector @ axis) * axis


def unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def frame_from(origin: Array, travel: Array, approach: Array) -> Array:
    """A homogeneous transform with z along `approach`, and y as near to `travel` as can be."""
    y_axis = unit(across(travel, approach))
    frame = np.eye(4)
    frame[:3] = np.column_stack([np.cross(y_axis, approach), y_axis, approach, origin])
    return frame
