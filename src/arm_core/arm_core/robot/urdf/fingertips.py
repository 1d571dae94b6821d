"""Measure a gripper: its axes, its fingertips and the gap between them. Lengths are in m."""

from dataclasses import dataclass

import numpy as np

from arm_core.robot.urdf.axes import across, frame_from, snapped
from arm_core.robot.urdf.link_shapes import LinkShapes
from arm_core.robot.urdf.masses import centre_of
from arm_core.robot.urdf.mechanism import Mechanism, NoGripper
from arm_core.robot.urdf.tree import placed
from arm_core.support.arrays import Array

PAD_SHARE = 0.25  # of a fingertip link's length, which grips
LEAST_OPENING = 0.004
SAMPLES = 17


@dataclass(frozen=True)
class Pad:
    """The end of a finger."""

    link: str
    points: Array  # (n, 3), in that link's frame


class Fingertips:
    """Points are given in `axes`: the last link's origin, y along the travel, z the approach."""

    def __init__(self, mechanism: Mechanism, shapes: LinkShapes) -> None:
        self.mechanism = mechanism
        self._shapes = shapes
        self._drawn = mechanism.frames(mechanism.progress_at_zero)
        self.axes = self._find_axes()
        self.pads = self._find_pads()
        self.has_shapes = all(len(shapes.outline(pad.link)) for pad in self.pads)
        self.open, self.closed = self._find_ends()  # the mechanism's progress
        if self.gap(self.open) - self.gap(self.closed) < LEAST_OPENING:
            raise NoGripper("they do not move apart and together")

    def frames(self, progress: float) -> dict[str, Array]:
        frames = self.mechanism.frames(progress)
        return {link: self.axes.T @ frame for link, frame in frames.items()}

    def pad_points(self, progress: float) -> list[Array]:
        frames = self.frames(progress)
        return [placed(frames[pad.link], pad.points) for pad in self.pads]

    def gap(self, progress: float) -> float:
        if len(self.pads) == 1:
            return float(np.linalg.norm(self._tip(progress) - self._tip(self.closed)))
        unknown_thickness = 0 if self.has_shapes else self._separation(self.closed)
        return self._separation(progress) - unknown_thickness

    def meeting_point(self) -> Array:
        """Where the ends of the closed fingers are."""
        pads = self.pad_points(self.closed)
        points = np.concatenate(pads)
        x, y, _ = (points.min(0) + points.max(0)) / 2
        if len(pads) == 2:
            y = (pads[0][:, 1].min() + pads[1][:, 1].max()) / 2
        else:
            opens_toward = np.sign(self._tip(self.open)[1] - self._tip(self.closed)[1])
            y = opens_toward * (opens_toward * points[:, 1]).min()
        return np.array([x, y, points[:, 2].max()])

    def _outline(self, link: str) -> Array:
        """A link of unknown shape is taken to reach twice as far as its centre of mass."""
        points = self._shapes.outline(link)
        if len(points):
            return points
        return np.array([np.zeros(3), 2 * centre_of(self.mechanism.tree, link)])

    def _find_axes(self) -> Array:
        mechanism = self.mechanism
        root = mechanism.roots[0]
        joint_axis = self._drawn[root.child][:3, :3] @ root.axis
        outlines = [placed(self._drawn[link], self._outline(link)) for link in mechanism.links]
        points = np.concatenate(outlines)
        middle = (points.min(0) + points.max(0)) / 2
        roots = np.mean([self._drawn[joint.child][:3, 3] for joint in mechanism.roots], axis=0)
        # Fingers lie ahead of the wrist, and ahead of their own joints.
        ahead = across(middle + (middle - roots), joint_axis)
        if np.linalg.norm(ahead) < 1e-3:
            raise NoGripper("the URDF does not show which way they point")
        wrist_axis = mechanism.tree.joint_above[mechanism.last_link].axis
        candidates = np.array([wrist_axis, *self._drawn[root.parent][:3, :3].T])
        approach = snapped(ahead, candidates[np.abs(candidates @ joint_axis) < 0.5])
        travel = joint_axis if root.type == "prismatic" else np.cross(joint_axis, approach)
        return frame_from(np.zeros(3), travel, approach)

    def _find_pads(self) -> list[Pad]:
        """The left one, at +y, and then the right one. A single jaw has one."""
        drawn = self.frames(self.mechanism.progress_at_zero)
        halfway = self.frames(0.5)
        pads = []
        for root in self.mechanism.roots:
            links = self.mechanism.tree.below(root.child)
            links = [link for link in links if len(self._shapes.outline(link))] or links
            depths = {link: placed(drawn[link], self._outline(link))[:, 2] for link in links}
            link, depth = max(depths.items(), key=lambda item: item[1].max())
            is_pad = depth >= depth.max() - PAD_SHARE * np.ptp(depth)
            pad = Pad(link, self._outline(link)[is_pad])
            pads.append((depth.max(), placed(halfway[link], pad.points)[:, 1].mean(), pad))
        pads.sort(key=lambda entry: -entry[0])
        if len(pads) == 1:
            return [pads[0][2]]
        # A linkage has several roots on each side, of which the longest carries the fingertip.
        sides = [side for _, side, _ in pads]
        middle = (min(sides) + max(sides)) / 2
        left = [pad for _, side, pad in pads if side > middle]
        right = [pad for _, side, pad in pads if side <= middle]
        if not left:
            raise NoGripper("they do not move apart and together")
        return [left[0], right[0]]

    def _find_ends(self) -> tuple[float, float]:
        if len(self.pads) == 1:
            # A closed jaw points ahead. A closed slide is near the wrist's axis.
            tips = np.array([self._tip(0), self._tip(1)])
            is_slide = self.mechanism.driver.type == "prismatic"
            closed = np.abs(tips[:, 1]).argmin() if is_slide else tips[:, 2].argmax()
            return 1.0 - closed, float(closed)

        samples = np.linspace(0, 1, SAMPLES)
        separations = np.array([self._separation(progress) for progress in samples])
        widest = separations.argmax()
        narrowest = separations.argmin()
        crosses = self.has_shapes and separations[narrowest] < -0.1 * separations[widest] < 0
        if not crosses:
            return samples[widest], samples[narrowest]
        # The limits would let the fingers pass through each other.
        steps = np.linspace(narrowest, widest, abs(widest - narrowest) + 1).round().astype(int)
        return samples[widest], np.interp(0, separations[steps], samples[steps])

    def _separation(self, progress: float) -> float:
        left, right = self.pad_points(progress)
        return float(left[:, 1].min() - right[:, 1].max())

    def _tip(self, progress: float) -> Array:
        """Of a single jaw."""
        points = self.pads[0].points
        farthest = np.linalg.norm(points, axis=1).argmax()
        return self.pad_points(progress)[0][farthest]
