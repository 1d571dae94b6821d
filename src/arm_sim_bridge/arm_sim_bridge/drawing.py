"""Draw observations as pictures with Pillow, so that no screen or GPU is needed."""

from itertools import product

import mujoco
import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from arm_core.arrays import Array
from arm_sim_bridge.simulator import Simulator
from arm_sim_bridge.tasks.task import Task

SIZE = (400, 320)
OVERSAMPLING = 2
BACKGROUND = (250, 250, 250)
SHADOW = (218, 210, 196)
AZIMUTH, ELEVATION = np.radians(25), np.radians(38)

TOWARD_CAMERA = np.array(
    [np.cos(AZIMUTH) * np.cos(ELEVATION), np.sin(AZIMUTH) * np.cos(ELEVATION), np.sin(ELEVATION)]
)
RIGHT = np.array([-np.sin(AZIMUTH), np.cos(AZIMUTH), 0])
SCREEN_AXES = np.stack([RIGHT, np.cross(RIGHT, TOWARD_CAMERA)], axis=1)  # x right, y down
CIRCLE = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 20, endpoint=False)])
CORNERS = np.array(list(product((-1, 1), repeat=3)))

Geom = mujoco.mjtGeom


def draw_frames(task: Task, observations: Array) -> list[Image.Image]:
    """One orthographic view of the scene for each row of `observations`."""
    simulator = Simulator(task, len(observations), threads=1, keep_looks=True)
    positions, rotations = simulator.batch.bind("geom_xpos"), simulator.batch.bind("geom_xmat")
    simulator.reset_to(observations)
    model = simulator.batch.model
    return [
        _Canvas(task).draw_scene(model, position, rotation.reshape(-1, 3, 3))
        for position, rotation in zip(positions, rotations, strict=True)
    ]


class _Canvas:
    def __init__(self, task: Task) -> None:
        self._size = np.array(SIZE) * OVERSAMPLING
        self._centre, self._scale = np.array(task.view_centre), self._size[0] / task.view_width
        self._image = Image.new("RGB", tuple(self._size), BACKGROUND)
        self._pen = ImageDraw.Draw(self._image)

    def draw_scene(self, model: mujoco.MjModel, positions: Array, rotations: Array) -> Image.Image:
        table = model.geom("table")
        solids = []
        for geom in np.flatnonzero(model.geom_rgba[:, 3]):
            points, radius = shape_of(model.geom_type[geom], model.geom_size[geom])
            points = points @ rotations[geom].T + positions[geom]
            colour = model.geom_rgba[geom, :3] * 255
            if geom == table.id:
                self._fill(points, radius, colour)
            else:
                solids.append((points, radius, colour))
        for points, radius, _ in solids:
            on_table = points * (1, 1, 0) + (0, 0, table.pos[2])
            self._fill(on_table, 0.8 * radius, np.array(SHADOW), outlined=False)

        def depth(points: Array) -> tuple[bool, float]:
            lies_flat = np.ptp(points[:, 2]) < 0.01 and points[:, 2].max() < table.pos[2] + 0.02
            return not lies_flat, points.mean(0) @ TOWARD_CAMERA

        for solid in sorted(solids, key=lambda solid: depth(solid[0])):
            self._fill(*solid)
        return self._image.reduce(OVERSAMPLING)

    def _fill(self, points: Array, radius: float, colour: Array, outlined: bool = True) -> None:
        """Paint the convex hull of spheres of `radius` at `points`."""
        flat = (points - self._centre) @ SCREEN_AXES * self._scale + self._size / 2
        flat = (flat[:, None] + max(radius * self._scale, 0.5) * CIRCLE).reshape(-1, 2)
        outline = flat[ConvexHull(flat).vertices].ravel().tolist()
        edge = tuple((0.6 * colour).astype(int)) if outlined else None
        self._pen.polygon(outline, tuple(colour.astype(int)), edge)


def shape_of(kind: int, size: Array) -> tuple[Array, float]:
    """Points in the geom's frame, and the radius by which their hull is swollen."""
    if kind == Geom.mjGEOM_SPHERE:
        return np.zeros((1, 3)), size[0]
    if kind == Geom.mjGEOM_CAPSULE:
        return np.array([(0, 0, -size[1]), (0, 0, size[1])]), size[0]
    if kind == Geom.mjGEOM_CYLINDER:
        return np.array([(*(size[0] * rim), z) for rim in CIRCLE for z in (-size[1], size[1])]), 0
    return CORNERS * size * (1, 1, kind != Geom.mjGEOM_PLANE), 0
