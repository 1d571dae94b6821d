"""Read a mesh of any usual format: STL, OBJ, COLLADA, glTF or PLY."""

import logging
from pathlib import Path

import trimesh

from arm_core.robot.shapes import Vector
from arm_core.support.errors import InputError

MAX_MESH_BYTES = 100_000_000

logging.getLogger("trimesh").setLevel(logging.ERROR)  # It warns of textures, which are not used.


def read_mesh(path: Path, scale: Vector) -> trimesh.Trimesh:
    """All of the file's triangles, in m."""
    try:
        if path.stat().st_size > MAX_MESH_BYTES:
            raise ValueError("it is larger than 100 MB")
        scene = trimesh.load_scene(path, skip_materials=True, ignore_broken=True)
        mesh = scene.to_mesh()
        if len(mesh.vertices) < 4:
            raise ValueError("it holds no shape")
        metres = trimesh.units.unit_conversion(scene.units or "meters", "meters")
    except Exception as error:  # Each format's reader has errors of its own.
        raise InputError(f"{path}: cannot be read as a mesh ({error})") from error
    return mesh.apply_scale([metres * factor for factor in scale])
