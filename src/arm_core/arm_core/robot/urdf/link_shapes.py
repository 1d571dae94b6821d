"""The meshes and outlines of a URDF's links."""

from itertools import product
from pathlib import Path

import numpy as np
from yourdfpy import Collision, Geometry, Visual

from arm_core.robot.mesh_files import read_mesh
from arm_core.robot.shapes import Mesh, Part, Vector
from arm_core.robot.urdf.packages import Packages
from arm_core.robot.urdf.tree import Tree, placed
from arm_core.robot.urdf.values import as_vector, xyz_and_rpy
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
NO_POINTS = np.zeros((0, 3))


class LinkShapes:
    def __init__(self, tree: Tree, packages: Packages) -> None:
        self._tree = tree
        self._packages = packages
        self._outlines: dict[str, Array] = {}
        self.missing: list[str] = []  # the addresses of visual meshes that were not found

    def outline(self, link: str) -> Array:
        """Points (n, 3) on the link's surface, in its frame. None if its shape is unknown."""
        if link not in self._outlines:
            element = self._tree.links[link]
            # Visuals come first, since a collision shape is often a coarse hull.
            points = self._points(element.visuals)
            self._outlines[link] = points if len(points) else self._points(element.collisions)
        return self._outlines[link]

    def meshes(self, link: str, frame: Array, part: Part = "link") -> list[Mesh]:
        """The link's visual meshes, when it is at `frame`."""
        found = []
        for visual in self._tree.links[link].visuals:
            if not visual.geometry.mesh:
                continue
            path = self._file(visual.geometry)
            if path is None:
                self.missing.append(str(visual.geometry.mesh.filename))
                continue
            xyz, rpy = xyz_and_rpy(frame @ _origin(visual))
            scale = _scale(visual.geometry)
            found.append(Mesh(str(path), xyz, rpy, scale, self._colour(visual), part))
        return found

    def _points(self, shapes: list[Visual] | list[Collision]) -> Array:
        each = [placed(_origin(shape), self._corners(shape.geometry)) for shape in shapes]
        points = np.concatenate([NO_POINTS, *each])
        return points[np.isfinite(points).all(1)]

    def _corners(self, geometry: Geometry) -> Array:
        if geometry.box:
            return CORNERS * np.resize(geometry.box.size, 3)
        if geometry.sphere:
            return CORNERS * 2 * geometry.sphere.radius
        if geometry.cylinder:
            width = 2 * geometry.cylinder.radius
            return CORNERS * (width, width, geometry.cylinder.length)
        path = self._file(geometry)
        try:
            return np.array(read_mesh(path, _scale(geometry)).vertices) if path else NO_POINTS
        except InputError:
            return NO_POINTS

    def _file(self, geometry: Geometry) -> Path | None:
        return self._packages.find_file(geometry.mesh.filename or "")

    def _colour(self, visual: Visual) -> tuple[float, float, float, float] | None:
        material = visual.material
        if material and not material.color:
            material = self._tree.materials.get(material.name)
        if not (material and material.color):
            return None
        rgb = np.nan_to_num(np.resize(material.color.rgba, 3)).clip(0, 1)
        return (*as_vector(rgb, decimals=3), 1.0)


def _origin(shape: Visual | Collision) -> Array:
    return np.eye(4) if shape.origin is None else shape.origin


def _scale(geometry: Geometry) -> Vector:
    scale = geometry.mesh.scale
    return as_vector(np.resize(1.0 if scale is None else scale, 3), decimals=9)
