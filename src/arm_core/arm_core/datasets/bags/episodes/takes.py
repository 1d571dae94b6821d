"""The kept takes of a bag of `trgail teleop`."""

from dataclasses import replace

import numpy as np

from arm_core.datasets.bags.episodes.steps import Origin, Stepper
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.bags.marks import VERSION_KEY, Take, read_marks
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.stretches import Stretch, without
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.datasets.episode import Episode
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.topic_names import MARKS

# In format 1, a step across a gap that is longer than both of these is left out.
FORMAT_1_GAP = SECOND // 2
FORMAT_1_GAP_PERIODS = 3


def marks_topic(bag: Bag) -> str | None:
    """The topic of our marks, even if it is empty, or None for anyone else's bag."""
    marked = [topic for topic, texts in bag.marks.items() if any(VERSION_KEY in t for t in texts)]
    if len(marked) > 1:
        raise InputError(
            f"has the marks of several jobs: {', '.join(marked)}. Record one at a time."
        )
    empty = [topic for topic, texts in bag.marks.items() if not texts]
    return next(iter(marked + empty), None)


def kept_takes(bag: Bag, topic: str, notes: TopicNotes) -> list[Episode]:
    marks = read_marks(bag.marks[topic])
    notes.use(topic, "the takes")
    for count, reason in ((marks.discarded, "discarded"), (marks.unended, "begun and never kept")):
        if count:
            notes.leave_out_part("1 take" if count == 1 else f"{count} takes", reason)

    origin = Origin.FORMAT_1_TAKES if marks.version == 1 else Origin.TAKES
    episodes = []
    stepper = None
    for take in marks.kept:
        if stepper is None or stepper.layout != take.layout:
            options = BagOptions(robot=take.robot, layout=take.layout)
            stepper = Stepper(bag, options, notes, origin, namespace=topic.removesuffix(MARKS))
        if not stepper.states.clock.is_stamped:
            raise InputError(
                "its clock runs backwards, as if the arm was restarted. Split the bag."
            )
        parts = _episodes_of(take, stepper, origin)
        if not parts:
            notes.leave_out_part(f"take {take.number}", "it was not recorded whole")
            continue
        if take.outcome is not None:
            parts[-1] = replace(parts[-1], outcome=take.outcome)
        episodes += [replace(part, task=take.task) for part in parts]
    return episodes


def _episodes_of(take: Take, stepper: Stepper, origin: Origin) -> list[Episode]:
    """One, unless the recorder lost a part of the take."""
    name = f"take {take.number}"
    whole = stepper.states.whole
    beginnings = [hole for hole in stepper.holes if hole.stretch.first < whole.first]
    heard = without(whole, beginnings)
    # A recorder that began or ended within a take has only a part of it.
    if not heard or take.first < heard[0].first or take.last - SECOND / stepper.rate > whole.last:
        return []
    if origin == Origin.TAKES:
        return stepper.episodes(Stretch(take.first, take.last), name)

    # Stored runs hold a digest of their demos, so these are not cut or filled as later ones are.
    first = take.first
    if stepper.commands.pacemaker:
        first = max(first, int(stepper.commands.pacemaker.times[0]))
    times = stepper.step_times(Stretch(first, min(take.last, whole.last)), fill_gaps=False)
    if len(times) < 2:
        return []
    return [_without_gaps(stepper.episode(name, times, heard[0].first), times, stepper)]


def _without_gaps(episode: Episode, times: Array, stepper: Stepper) -> Episode:
    longest = max(FORMAT_1_GAP, FORMAT_1_GAP_PERIODS * SECOND / stepper.rate)
    seen = stepper.states.clock.state_times(times)
    kept = (np.diff(seen) <= longest) & (times[1:] - seen[1:] <= longest)
    if kept.all():
        return episode
    return replace(
        episode,
        observations=episode.observations[kept],
        actions=episode.actions[kept],
        success=None if episode.success is None else episode.success[kept],
        cautions=(*episode.cautions, "Its recording has a gap. The steps across it are left out."),
    )
