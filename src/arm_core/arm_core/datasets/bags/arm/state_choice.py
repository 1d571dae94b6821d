"""Which of a bag's `JointState` topics measure the arm and its gripper."""

from collections.abc import Sequence

import numpy as np

from arm_core.datasets.bags import conventions
from arm_core.datasets.bags.arm.tracks import Track, tracks_of
from arm_core.datasets.bags.conventions import (
    FEWEST_ARM_JOINTS,
    arm_joints,
    has_word,
    is_named,
    prefer,
    shared_words,
    words_of,
)
from arm_core.datasets.bags.files.messages import JOINT_STATE, SECOND
from arm_core.datasets.bags.files.streams import Bag, Stream
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.robot.profile import RobotProfile
from arm_core.support.errors import InputError, suggestion

SAME_ANGLE = 0.005  # rad
SAME_FINGER = 0.001  # m, or rad
COPY_DELAYS = np.linspace(-0.04, 0.04, 17) * SECOND  # by which a copy may come before or after
SAMPLES = 200


class StateTopic:
    """A topic with joint angles. `joints` are those for which it ever has a number."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        self.name = streams[0].topic
        self.tracks: list[Track] = []
        self.unmeasured: list[str] = []
        for track in tracks_of(streams):
            columns = zip(track.joints, track.angles.T, strict=True)
            unmeasured = [name for name, angles in columns if not np.isfinite(angles).any()]
            self.unmeasured += unmeasured
            self.tracks.append(
                track.only([name for name in track.joints if name not in unmeasured])
            )
        self.joints = [name for track in self.tracks for name in track.joints]

    @property
    def is_arm(self) -> bool:
        return len(arm_joints(self.joints)) >= FEWEST_ARM_JOINTS

    def has_values(self) -> bool:
        return any(np.nan_to_num(track.angles).any() for track in self.tracks)

    def count_changes(self) -> int:
        """A republisher repeats old values, so these say more than its number of messages."""
        return max(int(np.diff(track.angles, axis=0).any(axis=1).sum()) for track in self.tracks)

    def moves(self, joint: str) -> bool:
        columns = [track.only([joint]).angles for track in self.tracks if joint in track.joints]
        return any(np.nanmax(column) > np.nanmin(column) for column in columns)

    def agrees_with(self, other: "StateTopic") -> bool:
        """Whether the two have joints in common, and report the same angles for them."""
        verdicts = []
        for track in self.tracks:
            for other_track in other.tracks:
                shared = [name for name in track.joints if name in other_track.joints]
                if shared:
                    verdicts.append(_agree(track.only(shared), other_track.only(shared)))
        return bool(verdicts) and all(verdicts)


class StateChoice:
    """With no `joints`, all those of the arm's topic and its gripper's. `within` is a namespace."""

    def __init__(
        self,
        bag: Bag,
        notes: TopicNotes,
        joints: Sequence[str],
        robot: RobotProfile | None,
        state_topic: str | None,
        within: str,
    ) -> None:
        self._notes = notes
        self._robot = robot
        self.tracks: list[Track] = []
        self.joints: list[str] = []
        self.gripper_joints: list[str] = []

        topics = _state_topics(bag, within)
        self._topics = [topic for topic in topics if conventions.is_measured(topic.name)]
        for topic in topics:
            if topic not in self._topics:
                notes.leave_out(topic.name, "by the name, no measured angles")
        if state_topic:
            self._arm = _named(state_topic, topics, bag)
            self._topics = list(dict.fromkeys([self._arm, *self._topics]))
            if joints and not set(joints) & set(self._arm.joints):
                raise InputError(
                    f"{self._arm.name} has no joint '{joints[0]}'. Give another --state-topic."
                )
        elif not self._topics:
            remedy = "Record the arm's sensor_msgs/JointState topic too."
            raise bag.lacks(
                "joint states", "Name the arm's with --state-topic." if topics else remedy
            )
        elif joints:
            self._arm = self._choose(self._holders(joints[0], self._topics))
        else:
            arms = prefer(self._topics, lambda t: t.is_arm, lambda t: bool(arm_joints(t.joints)))
            self._arm = self._choose(arms)
        self.topic = self._arm.name
        others = [topic for topic in self._topics if topic is not self._arm]
        self._copies = [topic for topic in others if topic.agrees_with(self._arm)]
        self._other_arms = [t.name for t in others if t.is_arm and t not in self._copies]

        if joints:
            self._add_named(joints)
        else:
            self._add_all()
        for topic in others:
            if topic in self._copies:
                notes.leave_out(topic.name, f"the same angles as {self.topic}")
            else:
                notes.leave_out(topic.name, "not taken for this arm's states. See --state-topic")

    def other_arm_near(self, topic: str) -> str | None:
        """The state topic of another arm, if this topic's name is more like that one's."""
        own = shared_words(topic, self.topic)
        return next((arm for arm in self._other_arms if shared_words(topic, arm) > own), None)

    def says(self, topic: str, words: set[str]) -> bool:
        """Whether a topic has one of these words, other than in the arm's own namespace."""
        return has_word(topic, words - set(words_of(self.topic.rpartition("/")[0])))

    def add_finger(self, joint: str) -> bool:
        """Add the joint of the profile's gripper, and return whether the bag has it."""
        holders = self._finger_holders(joint)
        if holders:
            topic = self._arm if self._arm in holders else self._choose(holders, is_finger=True)
            self._add(topic, [joint], is_gripper=True)
        return bool(holders)

    def _finger_holders(self, joint: str) -> list[StateTopic]:
        """An arm's driver may fill in a constant for the fingers, which another one measures."""
        holders = [topic for topic in self._own_topics() if joint in topic.joints]
        sources = [t for t in holders if t is self._arm or joint in self._fingers_of(t)]
        return [topic for topic in sources if topic.moves(joint)] or holders

    def _own_topics(self) -> list[StateTopic]:
        foreign = conventions.OTHER_ARM_WORDS | conventions.UNMEASURED_WORDS
        return [
            topic
            for topic in self._topics
            if topic is self._arm
            or not (self.other_arm_near(topic.name) or self.says(topic.name, foreign))
        ]

    def _add_named(self, joints: Sequence[str]) -> None:
        self._add(self._arm, [name for name in joints if name in self._arm.joints])
        for joint in joints:
            if joint not in self.joints:
                own = self._own_topics()
                topic = self._choose(prefer(self._holders(joint, self._topics), own.__contains__))
                new = [name for name in joints if name in topic.joints and name not in self.joints]
                self._add(topic, new)
        self.joints = list(joints)

    def _add_all(self) -> None:
        arm_fingers = filter(conventions.is_gripper_joint, self._arm.joints)
        elsewhere = [name for name in arm_fingers if self._arm not in self._finger_holders(name)]
        self._add(self._arm, [name for name in self._arm.joints if name not in elsewhere])
        if self._arm.unmeasured:
            joints = ", ".join(self._arm.unmeasured)
            self._notes.notes.leave_out(f"Left out {joints}: always NaN on {self.topic}.")
        fingers = {topic: self._fingers_of(topic) for topic in self._own_topics()}
        for joint in dict.fromkeys(name for names in fingers.values() for name in names):
            if joint not in self.joints:
                holders = [t for t in self._finger_holders(joint) if joint in fingers[t]]
                topic = self._choose(prefer(holders, lambda topic: not topic.is_arm))
                new = [name for name in fingers[topic] if name not in self.joints]
                self._add(topic, new, is_gripper=True)

    def _fingers_of(self, topic: StateTopic) -> list[str]:
        if topic.is_arm and topic not in self._copies:
            return []
        if not topic.is_arm and self.says(topic.name, conventions.GRIPPER_WORDS):
            return topic.joints
        return [name for name in topic.joints if conventions.is_gripper_joint(name)]

    def _add(self, topic: StateTopic, joints: Sequence[str], is_gripper: bool = False) -> None:
        self.joints += joints
        self.gripper_joints += [j for j in joints if is_gripper or conventions.is_gripper_joint(j)]
        # A track is kept whole, so that a finger in the arm's messages shares their times.
        had = [track for track in self.tracks if track.topic == topic.name]
        joints = [*(name for track in had for name in track.joints), *joints]
        self.tracks = [track for track in self.tracks if track not in had]
        self.tracks += [
            track.only(joints) for track in topic.tracks if set(joints) & set(track.joints)
        ]

    def _holders(self, joint: str, topics: Sequence[StateTopic]) -> list[StateTopic]:
        holders = [topic for topic in topics if joint in topic.joints]
        if holders:
            return holders
        for topic in topics:
            if joint in topic.unmeasured:
                raise InputError(
                    f"{topic.name} holds NaN for '{joint}' throughout. Leave that joint out."
                )
        present = list(dict.fromkeys(name for topic in topics for name in topic.joints))
        raise InputError(f"has no joint '{joint}'. {suggestion(joint, present[:20])}")

    def _choose(self, topics: list[StateTopic], is_finger: bool = False) -> StateTopic:
        """By the conventions, then by the profile. What remains must be copies of one another."""
        if len(topics) == 1:
            return topics[0]
        foreign = conventions.OTHER_ARM_WORDS | conventions.UNMEASURED_WORDS
        foreign -= set.intersection(*(set(words_of(topic.name)) for topic in topics))
        topics = prefer(topics, lambda t: not has_word(t.name, foreign), StateTopic.has_values)
        # A joint_state_publisher with no source repeats the middle of each joint's range.
        topics = prefer(topics, lambda topic: is_finger or topic.count_changes() > 0)
        if self._robot:
            relative = self._robot.finger_topic if is_finger else self._robot.state_topic
            whole = f"{self._robot.namespace.rstrip('/')}/{relative}"
            whole = self._robot.remap.get(relative, whole)
            topics = prefer(topics, lambda t: t.name == whole, lambda t: is_named(t.name, relative))
        # Targets that the arm follows closely look like a copy, but seldom have the usual name.
        usual = prefer(topics, lambda topic: topic.name.endswith(("joint_states", "joint_state")))
        best = max(usual, key=lambda topic: (len(arm_joints(topic.joints)), topic.count_changes()))
        if not all(topic is best or topic.agrees_with(best) for topic in topics):
            listed = ", ".join(sorted(topic.name for topic in topics))
            raise InputError(
                f"has several topics that may be the arm: {listed}. Choose one with --state-topic."
            )
        return best


def _state_topics(bag: Bag, within: str) -> list[StateTopic]:
    by_topic: dict[str, list[Stream]] = {}
    for stream in bag.streams:
        has_angles = stream.kind == JOINT_STATE and "position" in stream.columns
        if has_angles and stream.topic.startswith(within):
            by_topic.setdefault(stream.topic, []).append(stream)
    topics = [StateTopic(streams) for streams in by_topic.values()]
    for topic in topics:
        if topic.unmeasured and not any(other.joints for other in topics):
            raise InputError(f"the states on {topic.name} all hold NaN. Record the arm again.")
    return [topic for topic in topics if topic.joints]


def _named(name: str, topics: list[StateTopic], bag: Bag) -> StateTopic:
    found = [topic for topic in topics if is_named(topic.name, name)]
    found = prefer(found, lambda topic: topic.name.lstrip("/") == name.lstrip("/"))
    if len(found) == 1:
        return found[0]
    if not topics:
        raise bag.lacks("joint states", "Record the arm's sensor_msgs/JointState topic too.")
    listed = ", ".join(topic.name for topic in found or topics)
    raise InputError(
        f"--state-topic {name} is not one topic with joint angles. Choose from: {listed}."
    )


def _agree(first: Track, second: Track) -> bool:
    """Each state of the slower must be one that the faster had at about that time."""
    slower, faster = sorted((first, second), key=len)
    is_arm = bool(arm_joints(first.joints))
    rows = np.linspace(0, len(slower) - 1, SAMPLES).astype(int)
    if is_arm:
        # At rest a leader has its follower's angles too, so the samples are spread over the path.
        path = np.r_[0, np.abs(np.diff(slower.angles[rows], axis=0)).max(axis=1).cumsum()]
        if path[-1] > 0:
            rows = np.interp(np.linspace(0, path[-1], SAMPLES), path, rows).astype(int)
    times = slower.received[rows, None] + COPY_DELAYS.astype(np.int64)
    nearby = np.searchsorted(faster.received, times).clip(max=len(faster) - 1)
    misses = np.abs(faster.angles[nearby] - slower.angles[rows, None]).max(axis=2).min(axis=1)
    if not is_arm:
        return bool(np.mean(misses < SAME_FINGER) >= 0.9)
    # The slower may have been measured between two states of the faster.
    nearest = nearby[:, len(COPY_DELAYS) // 2].clip(min=1)
    previous = nearest - 1
    changes = faster.angles[nearest] - faster.angles[previous]
    steps = np.abs(changes).max(axis=1)
    return bool(np.mean(misses < SAME_ANGLE + steps / 2) >= 0.9)
