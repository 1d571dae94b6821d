"""Rotations of any number of bodies at once. Quaternions are (..., 4) as w, x, y, z.

SciPy has these too, but it would double the time that a node takes to start.
"""

import numpy as np
from numpy.typing import ArrayLike

from arm_core.support.arrays import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(first: Array, second: Array) -> Array:
    """The rotation that turns by `second`, and then by `first`."""
    return _pairs(first, second) @ _PRODUCT_TERMS


def inverse(quaternion: Array) -> Array:
    return quaternion * (1, -1, -1, -1)


def rotate(quaternion: Array, vector: ArrayLike) -> Array:
    """Vectors (..., 3), turned."""
    return (to_matrix(quaternion) @ np.asarray(vector, float)[..., None])[..., 0]


def to_matrix(quaternion: Array) -> Array:
    """(..., 3, 3). Its columns are the body's x, y and z axes."""
    return (_pairs(quaternion, quaternion) @ _MATRIX_TERMS).reshape(*quaternion.shape[:-1], 3, 3)


def from_matrix(matrix: Array) -> Array:
    """Of the two quaternions of each rotation, the one whose largest value is positive."""
    shape = matrix.shape[:-2]
    # This is 4 q qᵀ. Its row with the largest diagonal value is the most exact multiple of q.
    outer = (matrix.reshape(*shape, 9) @ _MATRIX_TERMS.T).reshape(*shape, 4, 4) + np.eye(4)
    largest = outer.diagonal(axis1=-2, axis2=-1).argmax(-1)
    row = np.take_along_axis(outer, largest[..., None, None], axis=-2)[..., 0, :]
    return row / np.linalg.norm(row, axis=-1, keepdims=True)


def from_vector(vector: ArrayLike) -> Array:
    """From rotation vectors (..., 3), whose direction is the axis and whose length is in rad."""
    vector = np.asarray(vector, float)
    angle = np.linalg.norm(vector, axis=-1, keepdims=True)
    return np.concatenate([np.cos(angle / 2), vector * np.sinc(angle / (2 * np.pi)) / 2], axis=-1)


def to_vector(quaternion: Array) -> Array:
    """Rotation vectors (..., 3), of at most half a turn."""
    w = quaternion[..., :1]
    quaternion = quaternion * np.copysign(1, w)
    sine = np.linalg.norm(quaternion[..., 1:], axis=-1, keepdims=True)
    angle = 2 * np.arctan2(sine, quaternion[..., :1])
    return quaternion[..., 1:] * angle / np.maximum(sine, 1e-12)


def turn_between(start: Array, end: Array) -> Array:
    """The rotation vector, in the base frame, that turns `start` into `end`."""
    return to_vector(multiply(end, inverse(start)))


def from_yaw(yaw: Array | float) -> Array:
    """A turn about the vertical, in rad."""
    return from_vector(np.multiply.outer(yaw, (0, 0, 1)))


def yaw_of(quaternion: Array) -> Array:
    """The direction of the body's x axis as seen from above, in rad."""
    x_axis = to_matrix(quaternion)[..., 0]
    return np.arctan2(x_axis[..., 1], x_axis[..., 0])


def _pairs(first: Array, second: Array) -> Array:
    """(..., 16): the product of each value of the one with each of the other."""
    products = np.asarray(first)[..., :, None] * np.asarray(second)[..., None, :]
    return products.reshape(*products.shape[:-2], 16)


def _product_terms() -> Array:
    """Entry i, j is the product of the units i and j, of 1, i, j and k."""
    one, i, j, k = np.eye(4)
    return np.array([[one, i, j, k], [i, -one, k, -j], [j, -k, -one, i], [k, j, -i, -one]])


def _matrix_terms() -> Array:
    """(16, 9): q v q* is linear in the products of each two of q's values."""
    units = _product_terms()
    terms = np.einsum("avm,mbr,b->abrv", units, units, (1, -1, -1, -1))[..., 1:, 1:]
    return ((terms + terms.swapaxes(0, 1)) / 2).reshape(16, 9)


_PRODUCT_TERMS = _product_terms().reshape(16, 4)
_MATRIX_TERMS = _matrix_terms()
