"""From a measured gripper to a profile's: two parallel fingers and a palm. Lengths are in m."""

from dataclasses import replace

import numpy as np

from arm_core.robot.profile import Gripper
from arm_core.robot.shapes import Fingers
from arm_core.robot.urdf.fingertips import Fingertips
from arm_core.robot.urdf.link_shapes import NO_POINTS, LinkShapes
from arm_core.robot.urdf.masses import LEAST_MASS, mass_of
from arm_core.robot.urdf.tree import placed
from arm_core.robot.urdf.values import as_vector, significant
from arm_core.support.arrays import Array

# A URDF's speeds and efforts are often placeholders, so these bound what they lead to.
STROKE_SECONDS = (0.5, 1.6)
FORCES = (5, 40)  # N, for an arm of a metre
LEAST_SIZE = 0.004
TOUCHING = 0.003  # A smaller gap between closed fingers is an error of their meshes.
GAP_STEPS = 4
FRANKA_HAND = Fingers()


def describe_gripper(
    tips: Fingertips, shapes: LinkShapes, point: Array, arm_length: float
) -> Gripper:
    """`point` (3,) is the gripper's, in the last link's frame."""
    mechanism = tips.mechanism
    opened = round(mechanism.position(tips.open), 5) + 0.0
    closed = round(mechanism.position(tips.closed), 5) + 0.0  # never -0.0
    fingers = _with_gaps(tips)
    stroke = fingers.opening - fingers.closed_gap

    limit = mechanism.driver.limit
    swing = abs(opened - closed)
    seconds = np.clip(swing / limit.velocity, *STROKE_SECONDS) if limit.velocity else 1.0
    force = (limit.effort or np.inf) * swing / fingers.stroke
    force = max(min(force, FORCES[1] * min(arm_length, 1)), FORCES[0])
    depth = tips.meeting_point()[2] - point @ tips.axes[:3, 2]
    fingers = replace(
        _with_masses(tips, _with_sizes(tips, shapes, fingers)),
        speed=significant(stroke / seconds, 2),
        force=significant(force, 2),
        overhang=round(float(depth), 4) if tips.has_shapes else overhang_of(tips),
    )
    return Gripper(
        action="gripper_controller/gripper_cmd",
        joint=mechanism.driver.name,
        open=opened,
        closed=closed,
        effort=fingers.force,
        fingers=fingers,
    )


def overhang_of(tips: Fingertips) -> float:
    """How far behind its fingertips a gripper's point is: as on the Franka Hand, or less."""
    return round(FRANKA_HAND.overhang * min(tips.gap(tips.open) / FRANKA_HAND.opening, 1), 4)


def palm_links(tips: Fingertips) -> list[str]:
    """Those that are fixed to the arm's last link, if the fingers are on one of them."""
    mechanism = tips.mechanism
    if mechanism.roots[0].parent == mechanism.last_link:
        return []
    moving = mechanism.links
    return [link for link in mechanism.tree.below(mechanism.last_link)[1:] if link not in moving]


def _with_gaps(tips: Fingertips) -> Fingers:
    steps = np.linspace(tips.open, tips.closed, GAP_STEPS + 1)
    gaps = np.array([tips.gap(progress) for progress in steps])
    closed_gap = round(float(gaps[-1]), 4) if gaps[-1] > TOUCHING else 0.0
    gaps = np.round(gaps, 4)
    gaps[-1] = closed_gap
    is_linear = np.allclose(gaps, np.linspace(gaps[0], closed_gap, len(gaps)), atol=5e-4)
    is_falling = (np.diff(gaps) < 0).all()
    between = tuple(gaps[1:-1].tolist()) if is_falling and not is_linear else ()
    return Fingers(opening=float(gaps[0]), closed_gap=closed_gap, gaps=between)


def _with_sizes(tips: Fingertips, shapes: LinkShapes, fingers: Fingers) -> Fingers:
    """What the URDF's shapes do not show is the Franka Hand's, scaled to this opening."""
    mechanism = tips.mechanism
    scale = fingers.opening / FRANKA_HAND.opening
    size = scale * np.array(FRANKA_HAND.size)
    palm_size = scale * np.array(FRANKA_HAND.palm_size)
    if tips.has_shapes:
        frames = tips.frames(tips.closed)
        end = tips.meeting_point()[2]
        mount = mechanism.tree.path_to(mechanism.roots[0].parent)
        links = [joint.child for joint in mount if joint.child in palm_links(tips)]
        outlines = [placed(frames[link], shapes.outline(link)) for link in links]
        palm = np.concatenate([NO_POINTS, *outlines])
        if len(palm) == 0:
            palm = placed(frames[mechanism.last_link], shapes.outline(mechanism.last_link))

        # A fixed jaw is part of the palm's mesh, so then the palm ends at the other's joint.
        front = max(frames[root.child][2, 3] for root in mechanism.roots)
        if len(tips.pads) == 2 and len(palm):
            front = palm[:, 2].max()
        length = max(end - front, fingers.opening / 4)
        width, thickness, _ = np.ptp(tips.pad_points(tips.closed)[0], axis=0)
        size = np.array([width, min(thickness, width), length])
        palm = palm[palm[:, 2] <= front + 1e-6]
        if len(palm):
            palm_size = np.ptp(palm, axis=0)
    return replace(
        fingers,
        size=as_vector(np.maximum(size, LEAST_SIZE), decimals=4),
        palm_size=as_vector(np.maximum(palm_size, LEAST_SIZE), decimals=4),
    )


def _with_masses(tips: Fingertips, fingers: Fingers) -> Fingers:
    """A palm that is the arm's last link takes half of that link's mass."""
    tree = tips.mechanism.tree
    last_body = tree.below(tips.mechanism.last_link, rigid=True)
    palm_mass = (
        mass_of(tree, palm_links(tips)) if palm_links(tips) else mass_of(tree, last_body) / 2
    )
    finger_mass = mass_of(tree, tips.mechanism.links) / 2
    scale = (fingers.opening / FRANKA_HAND.opening) ** 2
    if palm_mass < LEAST_MASS:
        palm_mass = scale * FRANKA_HAND.palm_mass
    if finger_mass < LEAST_MASS:
        finger_mass = scale * FRANKA_HAND.mass
    return replace(fingers, mass=significant(finger_mass, 3), palm_mass=significant(palm_mass, 3))
