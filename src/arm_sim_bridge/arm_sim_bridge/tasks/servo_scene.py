"""A profile's arm on a table, under position control, with a parallel gripper. Metres, radians."""

from collections.abc import Iterable, Sequence
from itertools import product

import mujoco
import numpy as np
from mujoco import mjtGeom

from arm_core.robot.profile import Joint, RobotProfile
from arm_sim_bridge.tasks import paper_scene as parts

# The Franka Hand's stroke and speed.
FINGER_TRAVEL = 0.04  # m
FINGER_SPEED = 0.05  # m/s
FINGER_FORCE = 20.0  # N
FINGER_SIZE = (0.01, 0.006, 0.027)  # half of each side
# For a joint whose driver takes positions: this error asks for the whole torque.
STIFF_ERROR = 0.02  # rad
STIFF_SECONDS = 0.02  # its D gain over its P gain
HARD_CONTACT = (0.97, 0.99, 0.001, 0.5, 2)  # MuJoCo's solimp
LINK_COLOUR = (0.88, 0.89, 0.91, 1)


def arm_on_table(robot: RobotProfile, moving_fingers: bool) -> mujoco.MjSpec:
    """The table is the plane z = 0. The hand's geoms are `palm`, `left_finger`, `right_finger`."""
    assert robot.tool
    spec = parts.empty_scene(gravity=-9.81)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    table = {"pos": (0.35, 0, 0), "size": (0.55, 0.5, 0.1), "rgba": parts.TABLE_COLOUR}
    spec.worldbody.add_geom(name="table", type=mjtGeom.mjGEOM_PLANE, **table)
    links = parts.add_chain(spec, robot)
    for parent, link, joint in zip([spec.worldbody, *links], links, robot.joints, strict=False):
        link.explicitinertial = True
        link.mass = joint.link.mass
        link.ipos = joint.link.centre
        link.inertia = joint.link.inertia
        _add_motor(spec, joint)
        _add_look(parent, joint.xyz)
    hand = links[-1].add_body(name="hand", pos=robot.tool.xyz, euler=robot.tool.rpy)
    _add_look(links[-1], np.array(robot.tool.xyz) * 0.4)
    palm = {"pos": (0, 0, -0.075), "mass": 0.65, "rgba": LINK_COLOUR}
    parts.add_box(hand, (0.03, 0.1, 0.03), name="palm", **palm)
    for name, side in (("left_finger", 1), ("right_finger", -1)):
        _add_finger(spec, hand, name, side, moving_fingers)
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


def _add_motor(spec: mujoco.MjSpec, joint: Joint) -> None:
    stiffness = joint.max_torque / STIFF_ERROR
    p_gain, d_gain = joint.gains or (stiffness, stiffness * STIFF_SECONDS)
    motor = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    motor.set_to_position(kp=p_gain, kv=d_gain)
    motor.forcerange = (-joint.max_torque, joint.max_torque)


def _add_finger(
    spec: mujoco.MjSpec, hand: mujoco.MjsBody, name: str, side: int, moving: bool
) -> None:
    finger = hand.add_body(pos=(0, side * (FINGER_TRAVEL + FINGER_SIZE[1]), -0.018))
    parts.add_box(finger, FINGER_SIZE, name=name, mass=0.03, rgba=parts.TOOL_COLOUR)
    if moving:
        finger.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, -side, 0),
            range=(0, FINGER_TRAVEL),
            damping=FINGER_FORCE / FINGER_SPEED,
            armature=5,  # a geared screw
        )
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)


def _add_look(body: mujoco.MjsBody, end: parts.Point) -> None:
    """A weightless capsule from the body's origin to `end`, for pictures."""
    if np.any(end):
        look = {"size": (0.05, 0, 0), "density": 0, "rgba": LINK_COLOUR}
        body.add_geom(type=mjtGeom.mjGEOM_CAPSULE, fromto=[0, 0, 0, *end], **look)
