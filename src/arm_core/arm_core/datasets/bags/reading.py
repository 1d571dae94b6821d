"""A bag's episodes: its kept takes, or the stretches that the user has chosen, or all of it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arm_core.datasets.bags.arm.tracks import unwrapped
from arm_core.datasets.bags.episodes.steps import Stepper
from arm_core.datasets.bags.episodes.takes import kept_takes, marks_topic
from arm_core.datasets.bags.files.containers import DamagedFileError
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.stretches import Stretch, without
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError

LOOK = SECOND // 10  # between two looks at whether the arm moves
RESTING_SPEED = 0.03  # rad/s, of the fastest joint
SHORTEST_MOTION = SECOND // 2  # A shorter one is a bump.


class NoTakesError(InputError):
    """A bag of `trgail teleop` in which no take was kept."""

    def __init__(self) -> None:
        super().__init__("holds no kept take. Record one, and keep it.")


def read_bag(files: Sequence[Path], options: BagOptions, notes: Notes) -> list[Episode]:
    """At least one episode, from the files of one bag."""
    bag = Bag(files)
    for path in bag.unfinished:
        state = "is cut short" if bag.is_cut_short else "was not closed by its recorder"
        notes.leave_out(f"{path.name} {state}, so it is read only up to its last whole message.")
    if bag.is_cut_short and not bag.streams:
        raise DamagedFileError(bag.unfinished[0])

    topic_notes = TopicNotes(bag, notes)
    topic = marks_topic(bag)
    if topic is None:
        episodes = _foreign_episodes(bag, options, topic_notes)
    elif options.joints or options.split or options.cuts:
        raise InputError("has its takes marked. Leave out --joints, --split and --cuts.")
    else:
        episodes = kept_takes(bag, topic, topic_notes)
    if not episodes:
        raise DamagedFileError(bag.unfinished[0]) if bag.is_cut_short else NoTakesError()
    topic_notes.finish()
    return episodes


def read_takes_since(file: Path, since: int) -> list[Episode]:
    """The kept takes from byte `since` on, of a file that our recorder may still be writing.

    `since` is 0, or the offset of a chunk or of a message that stands outside the chunks.
    """
    bag = Bag([file], since)
    topic = marks_topic(bag)
    return [] if topic is None else kept_takes(bag, topic, TopicNotes(bag, Notes()))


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
