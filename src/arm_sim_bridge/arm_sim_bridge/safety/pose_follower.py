"""One pose of a task, live: from its topic or from TF, in the base frame, and watched."""

from collections import deque

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_core.transforms.log import Timing, frame_name
from arm_core.transforms.poses import normalised, with_one_sign
from arm_core.transforms.sightings import HOLDS_NAN, Sightings
from arm_core.transforms.sources import default_frame, may_use_tf, named_frame
from arm_core.transforms.tree import TransformTree, UnconnectedError
from arm_sim_bridge.safety.scene_watch import TopicWatch

TOPIC_PATIENCE = 2.0  # s of silence on a pose's topic, after which its name is looked for in TF
MOST_WAITING = 64  # messages, whose frame TF has not yet placed at their time


class PoseFollower:
    """`now` is in seconds of the monotonic clock, and stamps are in ns."""

    def __init__(self, field: Field, robot: RobotProfile, watch: TopicWatch, now: float) -> None:
        """`watch` bears the full name of the pose's topic."""
        self.watch = watch
        self.topic = watch.topic
        self.orientation: Array | None = None  # w, x, y, z, even if the field leaves it out
        self.has_heard_its_topic = False
        self._field = field
        self._base_frame = frame_name(robot.base_frame)
        self._may_use_tf = robot.hardware and may_use_tf(self.topic)
        self.frame = named_frame(robot, field.name) if self._may_use_tf else None
        self._default_frame = default_frame(robot, field.name) if self._may_use_tf else None
        self._patient_until = now + TOPIC_PATIENCE
        self._followed_until = -np.inf  # ns, the receipt of the last transform that was taken

        self._message_frame = self._base_frame
        self._waiting: deque[tuple[int, int, Array]] = deque(maxlen=MOST_WAITING)
        if self.frame is not None:
            self._name_watch()

    def needs_tf(self, now: float) -> bool:
        is_looking = self._default_frame is not None and now > self._patient_until
        is_elsewhere = self._may_use_tf and self._message_frame not in ("", self._base_frame)
        return self.frame is not None or is_looking or is_elsewhere

    def take_message(self, now: float, stamp: int, frame: str, pose: Array) -> None:
        """A `PoseStamped` from its topic. Once there is one, no frame of the same name counts."""
        self.has_heard_its_topic = True
        self._default_frame = None
        self.frame = None
        self.watch.topic = self.topic
        frame = frame_name(frame)
        if frame != self._message_frame:
            self._waiting.clear()
            self._message_frame = frame

        values = pose[: self._field.shape[0]]
        flaw = self._field.rules.problem(values) if np.isfinite(values).all() else HOLDS_NAN
        if flaw:
            self._waiting.clear()
            self.watch.reject(flaw)
        elif frame == self._base_frame:
            self._take(now, stamp, normalised(pose) if self._field.rules.is_oriented else pose)
        elif self.needs_tf(now):
            self._waiting.append((round(now * 1e9), stamp, pose))
        else:
            self.watch.reject(self._elsewhere())

    def follow(self, now: float, tree: TransformTree, timing: Timing) -> None:
        """Call often while it `needs_tf`. `timing` is that of the tree."""
        if self.frame is None and self._default_frame and tree.has(self._default_frame):
            self.frame = self._default_frame
            self._name_watch()
        try:
            if self.frame is not None:
                self._follow_frame(now, tree, self.frame)
            elif self._waiting:
                self._follow_messages(now, tree, timing)
        except UnconnectedError as error:
            self.refuse(str(error))

    def refuse(self, cause: str) -> None:
        """It needs TF, which cannot place it. `cause` is a clause."""
        if self.frame is not None:
            self.watch.reject(f"is unknown, since {cause}")
        elif self._default_frame is not None:
            self.watch.reject(f"is silent, and {cause}")
        else:
            self.watch.reject(f"{self._elsewhere()}, and {cause}")

    def _follow_frame(self, now: float, tree: TransformTree, frame: str) -> None:
        seen = tree.follow(frame, self._followed_until)
        if self._take_latest(now, seen, 0 if seen.is_static else None):
            self._followed_until = seen.received.max()

    def _follow_messages(self, now: float, tree: TransformTree, timing: Timing) -> None:
        received, stamps, poses = map(np.array, zip(*self._waiting, strict=True))
        seen = Sightings(received, timing(received, stamps), poses)
        seen = tree.to_base(self._message_frame, seen.checked(self._field.rules.is_oriented))
        if self._take_latest(now, seen):
            while self._waiting and self._waiting[0][0] <= seen.received.max():
                self._waiting.popleft()

    def _take_latest(self, now: float, seen: Sightings, stamp: int | None = None) -> bool:
        if len(seen):
            self._take(now, int(seen.times[-1]) if stamp is None else stamp, seen.poses[-1])
        elif seen.problem and self.watch.is_overdue(now):
            # Until then, a transform that it needs may only be late.
            self.watch.reject(seen.problem)
        return len(seen) > 0

    def _take(self, now: float, stamp: int, pose: Array) -> None:
        if self._field.rules.is_oriented:
            pose = with_one_sign(pose)
        self.orientation = pose[3:]
        self.watch.take(now, stamp, self._field.rules.from_pose(pose[:3], pose[3:]))

    def _name_watch(self) -> None:
        self.watch.topic = f"the frame {self.frame!r}"

    def _elsewhere(self) -> str:
        return f"is in the frame {self._message_frame!r}, not {self._base_frame!r}"
