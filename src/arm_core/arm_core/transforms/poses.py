"""The arithmetic of poses (..., 7). A pose is also the transform from its own frame."""

import numpy as np

from arm_core.robot import rotations
from arm_core.spaces.fields.pose import UNIT_TOLERANCE
from arm_core.support.arrays import Array

ORIGIN = np.r_[np.zeros(3), rotations.IDENTITY]

# Of q and −q, the one on this side is taken. With w > 0 as the rule, rounding would decide for
# every half turn, and those are common.
_POSITIVE_SIDE = np.array([1.0, 1.31e-3, 1.73e-4, 1.97e-5])


def compose(outer: Array, inner: Array) -> Array:
    """`inner` is given in the frame whose pose is `outer`."""
    position = outer[..., :3] + rotations.rotate(outer[..., 3:], inner[..., :3])
    return np.concatenate([position, rotations.multiply(outer[..., 3:], inner[..., 3:])], axis=-1)


def invert(poses: Array) -> Array:
    turn = rotations.inverse(poses[..., 3:])
    return np.concatenate([-rotations.rotate(turn, poses[..., :3]), turn], axis=-1)


def between(start: Array, end: Array, shares: Array) -> Array:
    """So far along the straight line and the shortest turn. `shares` are (...,)."""
    shares = shares[..., None]
    shift = end[..., :3] - start[..., :3]
    position = start[..., :3] + shares * shift
    turn = rotations.from_vector(shares * rotations.turn_between(start[..., 3:], end[..., 3:]))
    return np.concatenate([position, rotations.multiply(turn, start[..., 3:])], axis=-1)


def normalised(poses: Array) -> Array:
    """With quaternions of length 1. A pose that is further from that than rounding becomes NaN."""
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(poses[..., 3:], axis=-1, keepdims=True)
    is_sound = np.abs(lengths - 1) <= UNIT_TOLERANCE
    is_sound &= np.isfinite(poses).all(axis=-1, keepdims=True)
    turns = poses[..., 3:] / np.where(is_sound, lengths, 1)
    return np.where(is_sound, np.concatenate([poses[..., :3], turns], axis=-1), np.nan)


def with_one_sign(poses: Array) -> Array:
    """The same numbers for the same rotation, through whichever frames it came."""
    signs = np.copysign(1, poses[..., 3:] @ _POSITIVE_SIDE)[..., None]
    return np.concatenate([poses[..., :3], signs * poses[..., 3:]], axis=-1)


def is_known(poses: Array) -> Array:
    return np.isfinite(poses).all(axis=-1)
