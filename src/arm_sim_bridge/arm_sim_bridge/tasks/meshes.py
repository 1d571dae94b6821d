"""Put a profile's meshes on a scene's arm, for pictures. The physics does not change."""

import sys
from functools import cache
from pathlib import Path

import mujoco
import numpy as np

from arm_core.robot import rotations
from arm_core.robot.profile import RobotProfile
from arm_core.robot.shapes import Mesh, Vector
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, printable
from arm_sim_bridge.tasks.hand_model import FINGER_SIDES
from arm_sim_bridge.tasks.paper_scene import LINK_COLOUR


def add_meshes(spec: mujoco.MjSpec, robot: RobotProfile) -> None:
    """The plain shapes that they replace become invisible. One that cannot be read is left out."""
    if not any(joint.link.meshes for joint in robot.joints):
        return
    at_zero = mujoco.MjData(spec.copy().compile())
    mujoco.mj_kinematics(at_zero.model, at_zero)
    for joint in robot.joints:
        link = spec.joint(joint.name).parent
        for mesh in joint.link.meshes:
            is_on_finger = mesh.part in FINGER_SIDES
            if _read(mesh.file, mesh.scale) is None or (is_on_finger and not spec.geom(mesh.part)):
                continue
            if is_on_finger:
                finger = spec.geom(mesh.part)
                finger.rgba[3] = 0
                frame = _link_frame_in_finger(at_zero, joint.name, mesh.part)
                _add_geom(spec, finger.parent, mesh).set_frame(finger.parent.add_frame(**frame))
                continue
            body = spec.worldbody if mesh.part == "base" else link
            _hide_capsules(body)
            if body is link and joint is robot.joints[-1] and robot.gripper and spec.geom("palm"):
                spec.geom("palm").rgba[3] = 0
            _add_geom(spec, body, mesh)


def _add_geom(spec: mujoco.MjSpec, body: mujoco.MjsBody, mesh: Mesh) -> mujoco.MjsGeom:
    shape = _read(mesh.file, mesh.scale)
    assert shape
    vertices, faces = shape
    asset = spec.add_mesh(
        name=f"link_mesh_{len(spec.meshes)}",
        uservert=vertices.ravel().tolist(),
        userface=faces.ravel().tolist(),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,  # which needs no closed surface
    )
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=asset.name,
        pos=mesh.xyz,
        euler=mesh.rpy,
        rgba=mesh.colour or LINK_COLOUR,
        density=0,
        contype=0,
        conaffinity=0,
    )


@cache
def _read(file: str, scale: Vector) -> tuple[Array, Array] | None:
    """Vertices (n, 3) in m, and triangles (m, 3)."""
    from arm_core.robot.mesh_files import read_mesh  # Its library takes a second to load.

    try:
        mesh = read_mesh(Path(file), scale)
    except InputError as error:
        print(f"{printable(str(error))}. Pictures do without it.", file=sys.stderr)
        return None
    return np.array(mesh.vertices), np.array(mesh.faces)


def _link_frame_in_finger(at_zero: mujoco.MjData, joint: str, finger: str) -> dict[str, Array]:
    model = at_zero.model
    link = at_zero.body(model.joint(joint).bodyid[0])
    body = at_zero.body(model.geom(finger).bodyid[0])
    to_finger = rotations.inverse(body.xquat)
    return {
        "pos": rotations.rotate(to_finger, link.xpos - body.xpos),
        "quat": rotations.multiply(to_finger, link.xquat),
    }


def _hide_capsules(body: mujoco.MjsBody) -> None:
    for geom in body.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_CAPSULE and np.allclose(geom.rgba, LINK_COLOUR):
            geom.rgba[3] = 0
