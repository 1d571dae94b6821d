"""Follow TF's links from a frame to the arm's base."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.transforms.links import Edge, Link
from arm_core.transforms.log import TransformLog, frame_name
from arm_core.transforms.poses import ORIGIN, compose, invert, is_known
from arm_core.transforms.sightings import Sightings

MOST_ASCENTS = 16  # ways up from one frame, where frames have had several parents
MOST_FRAMES_NAMED = 12


class UnconnectedError(InputError):
    """Its message is a clause that names the frames."""


class Step(NamedTuple):
    edge: Edge
    is_upward: bool  # from the child to its parent


type Path = tuple[Step, ...]


class TransformTree:
    """What TF has said so far. Make another once it has said more."""

    def __init__(self, log: TransformLog, base_frame: str, link: Callable[[Edge], Link]) -> None:
        """`link` gives an edge's transforms from the log, on the clock of what is looked up."""
        self._log = log
        self._base = frame_name(base_frame)
        self._link = cache(link)

    def has(self, frame: str) -> bool:
        return frame in self._log.frames

    def connects(self, frame: str) -> bool:
        try:
            return bool(self.paths(frame))
        except UnconnectedError:
            return False

    def paths(self, frame: str) -> list[Path]:
        """The ways from a frame to the base. There is one, unless a frame has changed parents."""
        found: list[Path] = []
        for up in self._ascents(frame):
            for down in self._ascents(self._base):
                above_frame = [frame, *(edge.parent for edge in up)]
                above_base = [self._base, *(edge.parent for edge in down)]
                shared = next((name for name in above_frame if name in above_base), None)
                if shared is None:
                    continue
                steps = [Step(edge, True) for edge in up[: above_frame.index(shared)]]
                steps += [Step(edge, False) for edge in down[: above_base.index(shared)][::-1]]
                found.append(tuple(steps))
        if not found:
            raise UnconnectedError(self._why_unconnected(frame))
        return list(dict.fromkeys(found))

    def follow(self, frame: str, received_after: float | None = None) -> Sightings:
        """The frame's poses in the base frame, each time that its tracker has measured it.

        The tracker's link is the nearest one that moves. The others are taken at its stamps.
        With `received_after`, it gives only what is newer, or a static frame's present pose.
        """
        parts = []
        measured = {}  # how many times, by the tracker's edge
        for path in self.paths(frame):
            tracked = next((edge for edge, _ in path if not edge.is_static), None)
            if tracked:
                link = self._link(tracked)
                seen = _at_origin(link.received, link.times)
                if received_after is not None:
                    seen = seen.rows(link.received > received_after)
            else:
                times = self._changes_of(path)
                times = times if received_after is None else times[-1:]
                seen = replace(_at_origin(times, times), is_static=True)
            measured[tracked] = len(seen)
            parts.append(self._along(path, seen))
        return Sightings.joined(parts, sum(measured.values()))

    def to_base(self, frame: str, seen: Sightings) -> Sightings:
        """Poses in this frame, each moved by where the frame was at its time."""
        parts = [self._along(path, seen) for path in self.paths(frame)]
        return Sightings.joined(parts, len(seen) + seen.dropped)

    def _changes_of(self, path: Path) -> Array:
        """When its frames were given a pose or another parent."""
        edges = [other for edge, _ in path for other in self._parents_of(edge.child)]
        times = [self._link(edge).times for edge in edges]
        return np.unique(np.concatenate(times or [np.zeros(1, int)]))

    def _along(self, path: Path, seen: Sightings) -> Sightings:
        for edge, is_upward in path:
            if not len(seen):
                break
            link = self._link(edge)
            for rival in self._parents_of(edge.child):
                if rival != edge:
                    is_alone = ~self._link(rival).is_heard_near(seen.times)
                    seen = seen.only(is_alone, _two_parents(edge, rival))
            seen = seen.only(link.covers(seen.times), f"needs {edge}, which /tf lacks at that time")

            poses = link.at(seen.times)
            moved = compose(poses if is_upward else invert(poses), seen.poses)
            unsound = f"needs {edge}, which holds NaN or no unit quaternion"
            seen = replace(seen, poses=moved).only(is_known(poses), unsound)
        return seen

    def _parents_of(self, child: str) -> list[Edge]:
        """A static transform that is also repeated on /tf counts once."""
        edges = self._log.edges_to(child)
        return [
            edge
            for edge in edges
            if edge.is_static or not self._repeats(edge, edge._replace(is_static=True), edges)
        ]

    def _repeats(self, edge: Edge, twin: Edge, edges: list[Edge]) -> bool:
        return twin in edges and np.allclose(self._link(edge).poses, self._link(twin).poses[-1])

    def _ascents(self, frame: str) -> list[tuple[Edge, ...]]:
        """Each way up from a frame to the root of its tree."""
        finished = []
        unfinished: list[tuple[Edge, ...]] = [()]
        while unfinished:
            edges = unfinished.pop()
            passed = [frame, *(edge.parent for edge in edges)]
            onward = self._parents_of(passed[-1])
            looping = next((edge for edge in onward if edge.parent in passed), None)
            if looping:
                raise UnconnectedError(
                    f"/tf has a loop through {looping.child!r} and {looping.parent!r}. "
                    "Publish each transform in one direction only"
                )
            unfinished += [(*edges, edge) for edge in onward]
            if not onward:
                finished.append(edges)
            if len(finished) > MOST_ASCENTS:
                raise UnconnectedError(
                    f"the frames above {frame!r} keep changing their parents. Give each one parent"
                )
        return finished

    def _why_unconnected(self, frame: str) -> str:
        frames = self._log.frames
        if not frames:
            return "there is nothing on /tf or /tf_static"
        for name, remedy in ((frame, ""), (self._base, ", which is the profile's base_frame")):
            if name not in frames:
                return f"/tf has no frame {name!r}{remedy}. It has {frames_text(frames)}"
        roots = [
            next((edge.parent for edge in self._ascents(name)[0][::-1]), name)
            for name in (frame, self._base)
        ]
        return (
            f"/tf does not join {frame!r} to {self._base!r}: their trees end at {roots[0]!r} and "
            f"{roots[1]!r}. Publish a transform between those, such as a camera's on /tf_static"
        )


def _at_origin(received: Array, times: Array) -> Sightings:
    return Sightings(received, times, np.broadcast_to(ORIGIN, (len(times), len(ORIGIN))))


def _two_parents(edge: Edge, rival: Edge) -> str:
    if edge.parent == rival.parent:
        return f"needs {edge}, on which /tf and /tf_static disagree"
    first, second = sorted((edge.parent, rival.parent))
    return f"needs the frame {edge.child!r}, which has two parents, {first!r} and {second!r}"


def frames_text(frames: set[str]) -> str:
    named = ", ".join(map(repr, sorted(frames)[:MOST_FRAMES_NAMED]))
    more = len(frames) - MOST_FRAMES_NAMED
    return f"{named} and {more} more" if more > 0 else named
