"""The scene as lines, which the browser draws on a machine with no GL library."""

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.sim.drawing import Drawing

ROUND = (mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_SPHERE)
_ANGLES = np.linspace(0, 2 * np.pi, 17)
CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])


def outline(drawing: Drawing, geom: int) -> Array:
    """One line (points, 3) along the edges of the geom's bounds, in the base frame."""
    model = drawing.model
    centre, half_size = model.geom_aabb[geom].reshape(2, 3)
    kind = mujoco.mjtGeom(model.geom_type[geom])
    if kind == mujoco.mjtGeom.mjGEOM_PLANE:
        centre = np.zeros(3)
        half_size = model.geom_size[geom] * (1, 1, 0)
    rim = CIRCLE if kind in ROUND else SQUARE
    points = [(x, y, -1) for x, y in rim]
    for index, (x, y) in enumerate(rim):
        points.append((x, y, 1))
        if index % (len(rim) // 4) == 0:
            points += [(x, y, -1), (x, y, 1)]
    rotation = drawing.rotations[geom].reshape(3, 3)
    return drawing.positions[geom] + (centre + half_size * np.array(points)) @ rotation.T
