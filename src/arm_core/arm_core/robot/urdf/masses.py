"""Merge the inertials of links that move as one."""

from collections.abc import Iterable

import numpy as np

from arm_core.robot.shapes import Link
from arm_core.robot.urdf.tree import Frames, Tree, placed
from arm_core.robot.urdf.values import as_vector, significant
from arm_core.support.arrays import Array

LEAST_MASS = 0.001  # kg. Less is a placeholder, as exporters give to frames.
LEAST_RADIUS = 0.003  # m, of gyration


def mass_of(tree: Tree, links: Iterable[str]) -> float:
    """In kg. A link with no usable inertial has none."""
    inertials = (tree.links[link].inertial for link in links)
    masses = (inertial.mass or 0 for inertial in inertials if inertial)
    return sum(mass for mass in masses if 0 < mass < np.inf)


def centre_of(tree: Tree, link: str) -> Array:
    """Its centre of mass (3,), in its own frame."""
    return _inertial_frame(tree, link)[:3, 3]


def merged(tree: Tree, frames: Frames, share: float = 1) -> Link | None:
    """A `share` of the links at `frames`, as one body. None if the URDF gives them no mass."""
    masses = share * np.array([mass_of(tree, [link]) for link in frames])
    if masses.sum() < LEAST_MASS:
        return None
    centres = np.array([placed(frame, centre_of(tree, link)) for link, frame in frames.items()])
    centre = masses @ centres / masses.sum()
    inertia = np.zeros((3, 3))
    for (link, frame), mass, offset in zip(frames.items(), masses, centres - centre, strict=True):
        if mass == 0:
            continue
        own = tree.links[link].inertial.inertia
        if own is not None and np.isfinite(own).all():
            axes = (frame @ _inertial_frame(tree, link))[:3, :3]
            inertia += share * axes @ own @ axes.T
        inertia += mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    return _link(masses.sum(), centre, inertia.diagonal())


def guessed(end: Array, arm_length: float) -> Link:
    """A link that reaches to `end`, as heavy as those of other arms of that length in m."""
    mass = 2 * arm_length**2
    radius = max(np.linalg.norm(end) / 3, arm_length / 30)
    return _link(max(mass, LEAST_MASS), end / 2, np.full(3, mass * radius**2))


def _link(mass: float, centre: Array, moments: Array) -> Link:
    x, y, z = map(significant, np.maximum(moments, mass * LEAST_RADIUS**2))
    return Link(significant(mass), as_vector(centre, decimals=5), (x, y, z))


def _inertial_frame(tree: Tree, link: str) -> Array:
    inertial = tree.links[link].inertial
    if inertial and inertial.origin is not None and np.isfinite(inertial.origin).all():
        return inertial.origin
    return np.eye(4)
