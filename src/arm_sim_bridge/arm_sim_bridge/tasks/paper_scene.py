"""The table and the arm that Pusher, Striker and Thrower share. Metres and radians."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import mujoco
import numpy as np
from mujoco import mjtGeom, mjtJoint
from mujoco.batch import Batch

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

TABLE_HEIGHT = -0.325
DENSITY = 300.0
# Gym's margin, which applied to a pair of geoms and not to each.
CONTACT_MARGIN = 0.002

TABLE_COLOUR = (0.93, 0.9, 0.84, 1)
ARM_COLOUR = (0.62, 0.66, 0.72, 1)
LINK_COLOUR = (0.88, 0.89, 0.91, 1)
TOOL_COLOUR = (0.2, 0.24, 0.3, 1)
OBJECT_COLOUR = (0.1, 0.45, 0.85, 1)
GOAL_COLOUR = (0.9, 0.3, 0.25, 1)

Point = Sequence[float] | Array


def empty_scene(gravity: float) -> mujoco.MjSpec:
    """With a step of 10 ms. `gravity` is along z, in m/s²."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.eulerseq = "XYZ"
    spec.option.timestep = 0.01
    spec.option.iterations = 20
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_ISLAND  # too few bodies to gain
    spec.option.gravity = (0, 0, gravity)
    # Only the pairs that a task names touch, which spares the broad phase.
    spec.default.geom.contype = 0
    spec.default.geom.conaffinity = 0
    spec.default.geom.density = DENSITY
    return spec


def arm_on_table(
    robot: RobotProfile,
    gravity: float = 0.0,
    base_density: float = DENSITY,
    link_density: float = DENSITY,
) -> mujoco.MjSpec:
    """A scene with the geom `table` and the arm, whose last body `hand` has no tool yet."""
    spec = empty_scene(gravity)
    spec.worldbody.add_geom(
        name="table",
        type=mjtGeom.mjGEOM_PLANE,
        pos=(0, 0.3, TABLE_HEIGHT),
        size=(1.1, 1.2, 0.1),
        rgba=TABLE_COLOUR,
    )
    links = add_chain(spec, robot)
    links[-1].name = "hand"
    base, shoulder, upper_arm, elbow, forearm, wrist, _ = links

    add_capsule(base, 0.1, (0, 0, -0.4), (0, 0, 0.2), base_density)
    for side in (-0.06, 0.06):
        for radius, forward in ((0.05, 0.05), (0.03, 0.09)):
            position = (side, forward, 0.2)
            base.add_geom(size=(radius, 0, 0), pos=position, density=base_density, rgba=ARM_COLOUR)
    to_wrist = np.array(robot.joints[5].xyz)
    for link, radius, start, end in (
        (shoulder, 0.1, (0, -0.1, 0), (0, 0.1, 0)),
        (upper_arm, 0.02, (-0.1, 0, 0), (0.1, 0, 0)),
        (upper_arm, 0.06, (0, 0, 0), (0.4, 0, 0)),
        (elbow, 0.06, (0, -0.02, 0), (0, 0.02, 0)),
        (forearm, 0.02, (-0.1, 0, 0), (0.1, 0, 0)),
        (forearm, 0.05, (0, 0, 0), to_wrist * 0.291 / 0.321),
        (wrist, 0.01, (0, -0.02, 0), (0, 0.02, 0)),
    ):
        add_capsule(link, radius, start, end, link_density)
    return spec


def add_chain(spec: mujoco.MjSpec, robot: RobotProfile) -> list[mujoco.MjsBody]:
    """A body with a hinge for each of the profile's joints, from the base outward."""
    links = [spec.worldbody]
    for joint in robot.joints:
        link = links[-1].add_body(pos=joint.xyz, euler=joint.rpy)
        link.add_joint(
            name=joint.name,
            axis=joint.axis,
            range=joint.limits,
            damping=joint.damping,
            armature=joint.armature,
        )
        links.append(link)
    return links[1:]


def add_capsule(
    body: mujoco.MjsBody,
    radius: float,
    start: Point,
    end: Point,
    density: float = DENSITY,
    colour: Point = ARM_COLOUR,
) -> mujoco.MjsGeom:
    """A capsule with the inertia that MuJoCo gave it when the paper was written.

    That is the inertia of a cylinder one radius longer than the axis, so an unseen
    cylinder carries the mass.
    """
    start = np.asarray(start, float)
    end = np.asarray(end, float)
    overhang = (end - start) / np.linalg.norm(end - start) * radius / 2
    size = (radius, 0, 0)
    body.add_geom(
        type=mjtGeom.mjGEOM_CYLINDER,
        size=size,
        fromto=[*(start - overhang), *(end + overhang)],
        density=density,
        rgba=(0, 0, 0, 0),
    )
    return body.add_geom(
        type=mjtGeom.mjGEOM_CAPSULE, size=size, fromto=[*start, *end], density=0, rgba=colour
    )


def add_box(body: mujoco.MjsBody, half_size: Point, **options: Any) -> mujoco.MjsGeom:
    """`options` are those of a MuJoCo geom, such as `name`, `pos`, `mass` and `rgba`."""
    return body.add_geom(type=mjtGeom.mjGEOM_BOX, size=half_size, **options)


def add_goal_disc(body: mujoco.MjsBody, radius: float, **options: Any) -> mujoco.MjsGeom:
    size = (radius, 0.001, 0)
    return body.add_geom(type=mjtGeom.mjGEOM_CYLINDER, size=size, rgba=GOAL_COLOUR, **options)


def add_sliding_body(
    spec: mujoco.MjSpec, name: str, home: Point, damping: float, armature: float
) -> mujoco.MjsBody:
    """A body that moves only along the table."""
    body = spec.worldbody.add_body(name=name, pos=home)
    for suffix, axis in (("y", (0, 1, 0)), ("x", (1, 0, 0))):
        body.add_joint(
            name=f"{name}_{suffix}",
            type=mjtJoint.mjJNT_SLIDE,
            axis=axis,
            damping=damping,
            armature=armature,
        )
    return body


def slide_to(batch: Batch, name: str, positions: Array) -> None:
    """Put a sliding body at world `positions` (arms, 3)."""
    offsets = positions - batch.model.body(name).pos
    batch.joint(f"{name}_x").qpos = offsets[:, :1]
    batch.joint(f"{name}_y").qpos = offsets[:, 1:2]


def collide(
    spec: mujoco.MjSpec,
    first: Iterable[mujoco.MjsGeom],
    second: Sequence[mujoco.MjsGeom],
    margin: float = CONTACT_MARGIN,
) -> None:
    """Let each geom of `first` touch each of `second`, without friction."""
    for index, geom in enumerate(spec.geoms):
        geom.name = geom.name or f"geom_{index}_of_{len(spec.geoms)}"
    for geom, other in product(first, second):
        spec.add_pair(geomname1=geom.name, geomname2=other.name, condim=1, margin=margin)
