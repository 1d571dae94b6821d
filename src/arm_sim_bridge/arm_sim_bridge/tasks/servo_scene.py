"""A profile's arm on a table, under position control, with a parallel gripper. Metres, radians."""

from collections.abc import Iterable, Sequence
from itertools import product

import mujoco
import numpy as np
from mujoco import mjtGeom

from arm_core.robot.profile import RobotProfile
from arm_sim_bridge.tasks import hand_model, servos
from arm_sim_bridge.tasks import paper_scene as parts

HARD_CONTACT = (0.97, 0.99, 0.001, 0.5, 2)  # MuJoCo's solimp
USUAL_LENGTH = 1.2  # m, along an arm's links


def arm_on_table(robot: RobotProfile, moving_fingers: bool) -> mujoco.MjSpec:
    """The table is the plane z = 0. The hand's geoms are `palm`, `left_finger`, `right_finger`."""
    assert robot.tool
    spec = parts.empty_scene(gravity=-9.81)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    table = {"pos": (0.35, 0, 0), "size": (0.55, 0.5, 0.1), "rgba": parts.TABLE_COLOUR}
    spec.worldbody.add_geom(name="table", type=mjtGeom.mjGEOM_PLANE, **table)
    spec.compiler.balanceinertia = True  # A URDF's moments may be those of no real body.
    scale = _scale_of(robot)
    links = parts.add_chain(spec, robot)
    for parent, link, joint in zip([spec.worldbody, *links], links, robot.joints, strict=False):
        link.explicitinertial = True
        link.mass = joint.link.mass
        link.ipos = joint.link.centre
        link.inertia = joint.link.inertia
        _add_look(parent, joint.xyz, scale)
    hand = links[-1].add_body(name="hand", pos=robot.tool.xyz, euler=robot.tool.rpy)
    _add_look(links[-1], np.array(robot.tool.xyz) * 0.4, scale)
    if robot.gripper:
        hand_model.add_gripper(hand, robot.gripper.fingers, moving_fingers)
    else:
        hand_model.add_rod(hand, scale)
    servos.add_servos(spec, robot)
    if robot.gripper and moving_fingers:
        hand_model.add_finger_motors(spec)
    for body in spec.bodies[1:]:
        body.gravcomp = 1  # as the real controllers do
    return spec


def add_free_body(spec: mujoco.MjSpec, name: str, **geom: object) -> mujoco.MjsGeom:
    """A body that moves freely, with one geom of the same name. `geom` are that geom's options."""
    body = spec.worldbody.add_body(name=name)
    body.add_freejoint(name=name)
    return body.add_geom(name=name, **{"rgba": parts.OBJECT_COLOUR, **geom})


def fingers(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    return [spec.geom("left_finger"), spec.geom("right_finger")]


def touch(
    spec: mujoco.MjSpec,
    first: Iterable[mujoco.MjsGeom],
    second: Sequence[mujoco.MjsGeom],
    friction: float,
) -> None:
    """Let each named geom of `first` touch each of `second`. No other pairs do."""
    for geom, other in product(first, second):
        pair = spec.add_pair(geomname1=geom.name, geomname2=other.name, solimp=HARD_CONTACT)
        pair.friction[:2] = friction


def _scale_of(robot: RobotProfile) -> float:
    """1 for an arm of the usual size, and less for one of a desktop's."""
    assert robot.tool
    offsets = [*(joint.xyz for joint in robot.joints), robot.tool.xyz]
    length = float(np.linalg.norm(offsets, axis=1).sum())
    return min(max(length / USUAL_LENGTH, 0.05), 1)


def _add_look(body: mujoco.MjsBody, end: parts.Point, scale: float) -> None:
    """A weightless capsule from the body's origin to `end`, for pictures."""
    if np.linalg.norm(end) > 1e-4:
        look = {"size": (0.05 * scale, 0, 0), "density": 0, "rgba": parts.LINK_COLOUR}
        body.add_geom(type=mjtGeom.mjGEOM_CAPSULE, fromto=[0, 0, 0, *end], **look)
