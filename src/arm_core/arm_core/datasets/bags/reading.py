"""A bag's episodes: its kept takes, or the stretches that the user has chosen, or all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arm_core.datasets.bags.arm.tracks import unwrapped
from arm_core.datasets.bags.episodes.steps import Stepper
from arm_core.datasets.bags.episodes.takes import RecordedTake, marks_topic, recorded_takes
from arm_core.datasets.bags.files.containers import DamagedFileError
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.bags.marks import Amendment, amended, read_marks
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.sessions import is_session, later_sessions, marks_in
from arm_core.datasets.bags.stretches import Stretch, without
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.datasets.cameras import Cameras
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError

LOOK = SECOND // 10  # between two looks at whether the arm moves
RESTING_SPEED = 0.03  # rad/s, of the fastest joint
SHORTEST_MOTION = SECOND // 2  # A shorter one is a bump.


class NoTakesError(InputError):
    """A bag of `trgail teleop` in which no take was kept."""

    def __init__(self, message: str = "holds no kept take. Record one, and keep it.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Session:
    """What one job of `trgail teleop` has recorded."""

    takes: list[RecordedTake]  # as they were kept
    amendments: list[Amendment]  # to those, and to the takes of earlier sessions


def read_bag(files: Sequence[Path], options: BagOptions, notes: Notes) -> list[Episode]:
    """At least one episode, from the files of one bag."""
    is_ours = any(map(is_session, files))
    recordings = [[file] for file in files] if is_ours else [list(files)]
    sessions = []
    for recording in recordings:
        bag = _open(recording, notes, is_whole_bag=len(recordings) == 1)
        topic_notes = TopicNotes(bag, notes)
        topic = marks_topic(bag)
        if topic is None and len(recordings) == 1:
            episodes = _foreign_episodes(bag, options, topic_notes)
            topic_notes.finish()
            return episodes
        if options.joints or options.split or options.cuts:
            raise InputError("has its takes marked. Leave out --joints, --split and --cuts.")
        sessions.append(_session(bag, topic, topic_notes, options.cameras))
        if sessions[-1].takes:
            topic_notes.finish()

    if not any(session.takes for session in sessions):
        raise DamagedFileError(bag.unfinished[0]) if bag.is_cut_short else NoTakesError()
    # One file of a bag can be given alone, and what later ones say of its takes still holds.
    for file in later_sessions(files[-1]) if is_ours else ():
        marks = marks_in(file)
        own = {take.number for take in marks.kept}
        sessions.append(Session([], [one for one in marks.amendments if one.number not in own]))
    return _demos_of(sessions, files[0].name, notes)


def read_session(file: Path, since: int = 0) -> Session:
    """From byte `since` on, of a file that our recorder may still be writing.

    `since` is 0, or the offset of a chunk or of a message that stands outside the chunks.
    """
    bag = Bag([file], since)
    return _session(bag, marks_topic(bag), TopicNotes(bag, Notes()), cameras=None)


def _open(files: Sequence[Path], notes: Notes, is_whole_bag: bool) -> Bag:
    bag = Bag(files)
    bag.is_cut_short &= is_whole_bag  # Its metadata.yaml may be another session's work.
    for path in bag.unfinished:
        state = "is cut short" if bag.is_cut_short else "was not closed by its recorder"
        notes.leave_out(f"{path.name} {state}, so it is read only up to its last whole message.")
    if bag.is_cut_short and not bag.streams:
        raise DamagedFileError(bag.unfinished[0])
    return bag


def _session(bag: Bag, topic: str | None, notes: TopicNotes, cameras: Cameras) -> Session:
    if topic is None:
        return Session([], [])
    marks = read_marks(bag.marks[topic])
    return Session(recorded_takes(bag, topic, marks, notes, cameras), marks.amendments)


def _demos_of(sessions: Sequence[Session], bag_name: str, notes: Notes) -> list[Episode]:
    """An amendment is about the nearest take of its number before it."""
    takes: list[RecordedTake] = []
    for session in sessions:
        takes += session.takes
        nearest = {recorded.take.number: index for index, recorded in enumerate(takes)}
        for index in nearest.values():
            takes[index] = replace(
                takes[index], take=amended(takes[index].take, session.amendments)
            )

    removed = [str(recorded.take.number) for recorded in takes if recorded.take.removed]
    if len(removed) == len(takes):
        raise NoTakesError("holds only takes that were removed. Restore one, or record more.")
    if removed:
        which = "take" if len(removed) == 1 else "takes"
        notes.leave_out(f"Left out {which} {', '.join(removed)} of {bag_name}: removed.")
    demos = [recorded for recorded in takes if not recorded.take.removed]
    return [episode for recorded in demos for episode in recorded.episodes()]


def _foreign_episodes(bag: Bag, options: BagOptions, notes: TopicNotes) -> list[Episode]:
    stepper = Stepper(bag, options, notes)
    whole = stepper.states.whole
    if options.split:
        episodes = [
            e for motion in _motions(stepper, options.split) for e in stepper.episodes(motion)
        ]
        if not episodes:
            raise InputError("its arm never moves, so it cannot be split. Leave out --split.")
        return episodes

    cuts = [Stretch(*(whole.first + round(time * SECOND) for time in cut)) for cut in options.cuts]
    episodes = []
    for stretch in cuts or [whole]:
        found = stepper.episodes(stretch)
        if found:
            episodes += found
        elif cuts:
            raise InputError(
                f"has no step in {stretch.name(whole.first)}. "
                f"Choose a stretch within its {whole.length / SECOND:.1f} s."
            )
        else:
            longest = max(stepper.holes, key=lambda hole: hole.stretch.length)
            cause = longest.reason if longest.stretch.length > 1 else "it is too short"
            raise InputError(f"has no usable step, since {cause}. Record it again.")
    return episodes


def _motions(stepper: Stepper, rest: float) -> list[Stretch]:
    """The stretches between rests of at least so many seconds."""
    states = stepper.states
    motions = []
    for part in without(states.whole, stepper.holes):
        times = np.arange(part.first, part.last, LOOK)
        changes = unwrapped(np.diff(states.angles(states.joints, times), axis=0))
        moving = times[:-1][np.abs(changes).max(axis=1) > RESTING_SPEED * LOOK / SECOND]
        for run in np.split(moving, np.flatnonzero(np.diff(moving) > rest * SECOND) + 1):
            if len(run) * LOOK >= SHORTEST_MOTION:
                motions.append(Stretch(int(run[0]), min(int(run[-1]) + 2 * LOOK, part.last)))
    return motions
