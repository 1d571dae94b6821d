"""Draw observations as pictures with Pillow, so that no screen or GPU is needed."""

from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from arm_core.support.arrays import Array
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import Task

OVERSAMPLING = 2
CANVAS = OVERSAMPLING * np.array([400, 320])
FAR_BEHIND = 100  # m, where marks on the table are sorted to
BACKGROUND = (250, 250, 250)
SHADOW = (218, 210, 196)
AZIMUTH = np.radians(25)
ELEVATION = np.radians(38)

TOWARD_CAMERA = np.array(
    [np.cos(AZIMUTH) * np.cos(ELEVATION), np.sin(AZIMUTH) * np.cos(ELEVATION), np.sin(ELEVATION)]
)
RIGHT = np.array([-np.sin(AZIMUTH), np.cos(AZIMUTH), 0])
SCREEN_AXES = np.stack([RIGHT, np.cross(RIGHT, TOWARD_CAMERA)], axis=1)  # x right, y down
# The corners of a cylinder's rim, and the directions in which an outline is sought.
CIRCLE = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 20, endpoint=False)])
AROUND = np.array([(np.cos(a), np.sin(a)) for a in np.radians(np.arange(1, 360, 10))])
CORNERS = np.array(list(product((-1, 1), repeat=3)))

Geom = mujoco.mjtGeom


@dataclass(frozen=True)
class _Patch:
    """A geom or its shadow, in every frame."""

    outlines: list[list[float]]
    fill: tuple[int, ...]
    edge: tuple[int, ...]


def draw_frames(task: Task, observations: Array) -> list[Image.Image]:
    """One orthographic view of the scene for each row of `observations` (frames, obs_dim)."""
    simulator = Simulator(task, len(observations), threads=1, keep_looks=True)
    positions = simulator.batch.bind("geom_xpos")
    rotations = simulator.batch.bind("geom_xmat")
    simulator.reset_to(observations)
    model = simulator.batch.model
    table = model.geom("table")

    ground: list[_Patch] = []  # the table, and then the shadows on it
    solids = []
    depths = []
    for geom in np.flatnonzero(model.geom_rgba[:, 3]):
        points, radius = shape_of(model.geom_type[geom], model.geom_size[geom])
        points = points @ rotations[:, geom].reshape(-1, 3, 3).swapaxes(1, 2)
        points += positions[:, geom, None]
        colour = model.geom_rgba[geom, :3] * 255
        solid = _Patch(_outlines(task, points, radius), _whole(colour), _whole(0.6 * colour))
        if geom == table.id:
            ground.insert(0, solid)
            continue
        on_table = points * (1, 1, 0) + (0, 0, table.pos[2])
        ground.append(_Patch(_outlines(task, on_table, 0.8 * radius), SHADOW, SHADOW))
        solids.append(solid)
        depths.append(_nearness(points, table.pos[2]))

    frames = []
    for frame, back_to_front in enumerate(np.argsort(depths, axis=0, kind="stable").T):
        frames.append(_paint(ground + [solids[index] for index in back_to_front], frame))
    return frames


def _paint(patches: list[_Patch], frame: int) -> Image.Image:
    width, height = _whole(CANVAS)
    image = Image.new("RGB", (width, height), BACKGROUND)
    pen = ImageDraw.Draw(image)
    for patch in patches:
        pen.polygon(patch.outlines[frame], patch.fill, patch.edge)
    return image.reduce(OVERSAMPLING)


def _nearness(points: Array, table_height: float) -> Array:
    """For each frame, in m toward the camera. A mark on the table lies behind all that stands."""
    heights = points[..., 2]
    lies_flat = (np.ptp(heights, axis=1) < 0.01) & (heights.max(1) < table_height + 0.02)
    return points.mean(1) @ TOWARD_CAMERA - np.where(lies_flat, FAR_BEHIND, 0)


def _outlines(task: Task, points: Array, radius: float) -> list[list[float]]:
    """For each frame of `points`, the convex hull of spheres there, as x, y, x, y in pixels."""
    scale = CANVAS[0] / task.view_width
    pixels = (points - task.view_centre) @ SCREEN_AXES * scale + CANVAS / 2
    outermost = np.take_along_axis(pixels, (pixels @ AROUND.T).argmax(1)[..., None], axis=1)
    swollen = outermost + max(radius * scale, 0.5) * AROUND
    return swollen.reshape(len(points), -1).tolist()


def _whole(values: Array) -> tuple[int, ...]:
    return tuple(map(int, values))


def shape_of(kind: int, size: Array) -> tuple[Array, float]:
    """Points (n, 3) in the geom's frame, and the radius by which their hull is swollen, in m."""
    if kind == Geom.mjGEOM_SPHERE:
        return np.zeros((1, 3)), size[0]
    if kind == Geom.mjGEOM_CAPSULE:
        return np.array([(0, 0, -size[1]), (0, 0, size[1])]), size[0]
    if kind == Geom.mjGEOM_CYLINDER:
        return np.array([(*(size[0] * rim), z) for rim in CIRCLE for z in (-size[1], size[1])]), 0
    if kind == Geom.mjGEOM_PLANE:
        return CORNERS * size * (1, 1, 0), 0
    return CORNERS * size, 0
