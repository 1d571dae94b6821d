"""What each of the arm's joints carries: masses and meshes."""

from dataclasses import replace

import numpy as np

from arm_core.robot.shapes import Link, Mesh, Part
from arm_core.robot.urdf import masses
from arm_core.robot.urdf.chain import Chain
from arm_core.robot.urdf.fingertips import Fingertips
from arm_core.robot.urdf.gripper import palm_links
from arm_core.robot.urdf.link_shapes import LinkShapes
from arm_core.robot.urdf.tree import Frames, Tree, placed
from arm_core.support.arrays import Array


def describe_links(
    tree: Tree,
    chain: Chain,
    shapes: LinkShapes,
    tips: Fingertips | None,
    hand: Array,
    arm_length: float,
    notes: list[str],
) -> list[Link]:
    """`hand` (4, 4) is in the last link's frame. A side branch counts as fixed, at zero."""
    links: list[Link] = []
    weightless = []
    for joint, following in zip(chain.joints, [*chain.joints[1:], None], strict=True):
        frames = tree.frames(joint.child)
        end = frames[following.child] if following else hand
        if following:
            frames = _without(frames, tree.below(following.child))
        if tips and not following:
            meshes = _gripper_meshes(tips, shapes, hand)
            palm = palm_links(tips)
            frames = _without(frames, [*palm, *tips.mechanism.links])
            link = masses.merged(tree, frames, share=1 if palm else 0.5)
        else:
            meshes = _meshes(shapes, frames, "link")
            link = masses.merged(tree, frames)
        if link is None:
            weightless.append(joint.child)
            link = masses.guessed(end[:3, 3], arm_length)
        if not links:
            on_base = tree.below(chain.base, rigid=True)
            base = {
                name: frame for name, frame in tree.frames(chain.base).items() if name in on_base
            }
            meshes = _meshes(shapes, base, "base") + meshes
        links.append(replace(link, meshes=tuple(meshes)))

    if weightless:
        notes.append(f"{', '.join(weightless)}: no mass in the URDF, so it suits the arm's length.")
    if shapes.missing:
        notes.append(
            f"{len(shapes.missing)} meshes were not found, such as {shapes.missing[0]}. "
            "Pictures do without them. Give their package's folder with --packages."
        )
    return links


def _gripper_meshes(tips: Fingertips, shapes: LinkShapes, hand: Array) -> list[Mesh]:
    """Two fingertips slide with the simulator's fingers. A linkage or a jaw stays half open."""
    mechanism = tips.mechanism
    tree = mechanism.tree
    opened = mechanism.frames(tips.open)
    still = mechanism.frames((tips.open + tips.closed) / 2)
    meshes = []
    if len(tips.pads) == 2:
        for pad in tips.pads:
            first = [joint for joint in tree.path_to(pad.link) if joint.type != "fixed"][-1].child
            centre = placed(np.linalg.inv(hand) @ opened[pad.link], pad.points).mean(0)
            part: Part = "left_finger" if centre[1] > 0 else "right_finger"
            meshes += _meshes(shapes, {link: opened[link] for link in tree.below(first)}, part)
            still = _without(still, tree.below(first))
    return _meshes(shapes, still, "link") + meshes


def _meshes(shapes: LinkShapes, frames: Frames, part: Part) -> list[Mesh]:
    return [mesh for link, frame in frames.items() for mesh in shapes.meshes(link, frame, part)]


def _without(frames: Frames, links: list[str]) -> Frames:
    return {link: frame for link, frame in frames.items() if link not in links}
