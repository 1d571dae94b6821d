"""Find each of a task's poses in a bag, as a topic or a frame, and bring it to the base frame."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.conventions import is_named, prefer
from arm_core.datasets.bags.episodes.pose_track import PoseTrack, empty_poses
from arm_core.datasets.bags.files.messages import POSE
from arm_core.datasets.bags.files.streams import Bag, Stream
from arm_core.datasets.bags.files.transforms import BagTransforms
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.fields import Field
from arm_core.support import topic_names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.transforms.links import Edge, Link
from arm_core.transforms.log import frame_name
from arm_core.transforms.sightings import HOLDS_NAN, Sightings
from arm_core.transforms.sources import default_frame, may_use_tf, named_frame
from arm_core.transforms.tree import TransformTree, UnconnectedError, frames_text

IS_EMPTY = "is all zeros"
MOST_UNMENTIONED = 5  # poses. At a recording's ends, a few lack the transforms that they need.


class PoseFinder:
    def __init__(
        self,
        bag: Bag,
        own_streams: Sequence[Stream],
        robot: RobotProfile,
        states: ArmStates,
        notes: TopicNotes,
    ) -> None:
        """`own_streams` are those of this arm, where the bag has several."""
        self._bag = bag
        self._own_streams = own_streams
        self._robot = robot
        self._states = states
        self._notes = notes
        self._base_frame = frame_name(robot.base_frame)
        self._may_use_tf = may_use_tf(states.clock.track.topic)

    def track(self, field: Field) -> PoseTrack:
        """From the frame that the profile names, or its topic, or the frame of its own name."""
        frame = named_frame(self._robot, field.name)
        streams = [] if self._has_frame(frame) else self._streams_of(field.name)
        if streams:
            source = streams[0].topic
            seen = self._from_topic(field, streams)
        else:
            frame = frame or default_frame(self._robot, field.name)
            if frame is None or not self._has_frame(frame):
                raise self._lacks(field.name, frame)
            source = f"the frame {frame!r}"
            seen = self._from_frame(field, frame)

        # Our own takes were stopped wherever a pose was wrong, so what is left of them is sound.
        is_doubtful = self._states.is_foreign and seen.dropped > (
            0 if seen.is_static else len(seen)
        )
        if not len(seen) or (is_doubtful and seen.problem not in (HOLDS_NAN, IS_EMPTY)):
            raise InputError(f"{source} {seen.problem}. Mend its publisher, and record it again.")
        if seen.dropped > MOST_UNMENTIONED:
            self._notes.leave_out_part(f"{seen.dropped:,} poses", f"{source} {seen.problem}")
        return PoseTrack(field, source, seen, self._states)

    @cached_property
    def _transforms(self) -> BagTransforms:
        return BagTransforms(self._bag, self._robot)

    def _has_frame(self, frame: str | None) -> bool:
        if frame is None or not self._may_use_tf:
            return False
        if frame not in self._transforms.log.frames and self._states.is_foreign:
            self._transforms.borrow_static()
        return frame in self._transforms.log.frames

    def _from_frame(self, field: Field, frame: str) -> Sightings:
        try:
            tree = self._tree_for(frame)
            seen = tree.follow(frame)
        except UnconnectedError as error:
            raise InputError(f"cannot place '{field.name}', since {error}.") from error
        self._note_transforms(tree, frame, f"'{field.name}' as the frame {frame!r}")
        return seen

    def _from_topic(self, field: Field, streams: Sequence[Stream]) -> Sightings:
        """Each stream is in another frame. A few messages in an unknown one are left out."""
        parts = []
        for stream in streams:
            seen = self._sightings(field, stream)
            if stream.frame != self._base_frame:
                try:
                    seen = self._to_base(field, stream.frame, seen)
                except UnconnectedError as error:
                    problem = f"is in the frame {stream.frame!r}, not {self._base_frame!r}"
                    if stream is max(streams, key=len):
                        raise InputError(f"{stream.topic} {problem}, and {error}.") from error
                    seen = seen.only(np.zeros(len(seen), bool), problem)
            parts.append(seen)
        self._notes.use(streams[0].topic, f"'{field.name}'")
        return Sightings.joined(parts, sum(map(len, streams)))

    def _sightings(self, field: Field, stream: Stream) -> Sightings:
        columns = stream.columns
        received = columns["received"]
        poses = np.c_[columns["position"], columns["quaternion"]]
        seen = Sightings(received, columns["stamp"], poses)
        if self._states.is_foreign:
            seen = seen.only(~empty_poses(received, poses), IS_EMPTY)
        seen = seen.checked(field.rules.is_oriented)
        if not len(seen):
            return seen
        timing = self._states.clock.place if stream.frame == self._base_frame else self._times
        return replace(seen, times=timing(seen.received, seen.times))

    def _to_base(self, field: Field, frame: str, seen: Sightings) -> Sightings:
        if not (frame and self._may_use_tf):
            raise UnconnectedError("no transform applies to it. Record it in the base frame")
        tree = self._tree_for(frame)
        seen = tree.to_base(frame, seen)
        self._note_transforms(tree, frame, f"the frame {frame!r}, in which '{field.name}' is given")
        return seen

    def _tree_for(self, frame: str) -> TransformTree:
        tree = TransformTree(self._transforms.log, self._base_frame, self._link)
        if tree.connects(frame) or not self._states.is_foreign:  # Each take has its own /tf_static.
            return tree
        self._transforms.borrow_static()
        return TransformTree(self._transforms.log, self._base_frame, self._link)

    def _times(self, received: Array, stamps: Array | None) -> Array:
        """Transforms overtake each other, which is no reason to doubt their stamps."""
        if stamps is None:
            return self._states.clock.place(received)
        order = np.lexsort((received, stamps))
        times = np.empty_like(stamps)
        times[order] = self._states.clock.place(received[order], stamps[order])
        return times

    def _link(self, edge: Edge) -> Link:
        link = self._transforms.log.link(edge, self._times)
        if edge.is_static or not self._states.is_foreign:
            return link
        return link.rows(~empty_poses(link.received, link.poses))

    def _note_transforms(self, tree: TransformTree, frame: str, purpose: str) -> None:
        transforms = self._transforms
        for path in tree.paths(frame):
            topics = {
                (transforms.static_topic if edge.is_static else transforms.moving_topic)
                for edge, _ in path
            }
            passed = [edge.parent if is_upward else edge.child for edge, is_upward in path[:-1]]
            way = f", by way of {', '.join(map(repr, passed))}" if passed else ""
            self._notes.use_together(
                sorted(topic or "/tf_static" for topic in topics), purpose + way
            )
        if transforms.lent_by:
            self._notes.notes.use(f"{transforms.lent_by.name}, an earlier part, gives /tf_static.")

    def _streams_of(self, name: str) -> list[Stream]:
        """Those of the pose's topic, or none."""
        usual = topic_names.pose(name)
        for topic in (self._robot.remap.get(usual, usual), usual):
            streams = self._bag.streams if topic.startswith("/") else self._own_streams
            found = [s for s in streams if s.kind == POSE and is_named(s.topic, topic)]
            if found:
                break
        found = prefer(found, lambda stream: stream.topic.lstrip("/") == topic.lstrip("/"))
        topics = sorted({stream.topic for stream in found})
        if len(topics) > 1:
            raise InputError(
                f"has several poses of '{name}': {', '.join(topics)}. "
                f"Remap {usual} to one of them in the robot's profile."
            )
        return found

    def _lacks(self, name: str, frame: str | None) -> InputError:
        usual = topic_names.pose(name)
        what = f"poses on {self._robot.remap.get(usual, usual)}"
        remedy = "Record them, or give --robot with no --task."
        frames = self._transforms.log.frames if self._may_use_tf else set()
        if frames:
            what += f", and no frame {frame!r}" if frame else ""
            remedy = (
                f"Its frames: {frames_text(frames)}. If one of them is '{name}', say so in the "
                f"robot's profile, as in `frames: {{{name}: FRAME}}`."
            )
        return self._bag.lacks(what, remedy)
