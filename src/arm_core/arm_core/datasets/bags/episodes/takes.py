"""The kept takes of a bag of `trgail teleop`."""

from dataclasses import dataclass, replace

import numpy as np

from arm_core.datasets.bags.episodes.steps import Origin, Stepper
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.bags.marks import VERSION_KEY, Marks, Take
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.stretches import Hole, Stretch, without
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.datasets.cameras import Cameras, choose_cameras, how_to_ask
from arm_core.datasets.episode import Episode
from arm_core.datasets.picture_views import JoinedPictures
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.topic_names import MARKS

# In format 1, a step across a gap that is longer than both of these is left out.
FORMAT_1_GAP = SECOND // 2
FORMAT_1_GAP_PERIODS = 3


@dataclass(frozen=True)
class RecordedTake:
    take: Take
    parts: list[Episode]  # one, unless the recorder lost some of it

    def episodes(self) -> list[Episode]:
        """With the outcome that a person has given it, if any."""
        *earlier, last = [replace(part, task=self.take.task) for part in self.parts]
        if self.take.outcome is not None:
            last = replace(last, outcome=self.take.outcome)
        return [*earlier, last]


def marks_topic(bag: Bag) -> str | None:
    """The topic of our marks, even if it is empty, or None for anyone else's bag."""
    marked = [topic for topic, texts in bag.marks.items() if any(VERSION_KEY in t for t in texts)]
    if len(marked) > 1:
        raise InputError(
            f"has the marks of several jobs: {', '.join(marked)}. Record one at a time."
        )
    empty = [topic for topic, texts in bag.marks.items() if not texts]
    return next(iter(marked + empty), None)


def recorded_takes(
    bag: Bag, topic: str, marks: Marks, notes: TopicNotes, cameras: Cameras
) -> list[RecordedTake]:
    """Those that were kept, as they were then."""
    notes.use(topic, "the takes")
    for count, reason in ((marks.discarded, "discarded"), (marks.unended, "begun and never kept")):
        if count:
            notes.leave_out_part("1 take" if count == 1 else f"{count} takes", reason)

    origin = Origin.FORMAT_1_TAKES if marks.version == 1 else Origin.TAKES
    recorded = []
    stepper = None
    previous = None
    for take in marks.kept:
        if stepper is None or previous != (take.layout, take.camera_topics):
            previous = (take.layout, take.camera_topics)
            chosen = _chosen_cameras(take, cameras, notes)
            options = BagOptions(robot=take.robot, layout=take.layout, cameras=chosen)
            stepper = Stepper(bag, options, notes, origin, namespace=topic.removesuffix(MARKS))
        if not stepper.states.clock.is_stamped:
            raise InputError(
                "its clock runs backwards, as if the arm was restarted. Split the bag."
            )
        parts = _episodes_of(take, stepper, origin)
        if parts:
            recorded.append(RecordedTake(take, parts))
        else:
            notes.leave_out_part(f"take {take.number}", "it was not recorded whole")
    return recorded


def _chosen_cameras(take: Take, cameras: Cameras, notes: TopicNotes) -> list[str]:
    """As NAME=TOPIC. A take knows its cameras by the names that they had when it was recorded."""
    topics = take.camera_topics
    chosen = topics if cameras is None else choose_cameras(cameras, topics)
    others = {name: topic for name, topic in topics.items() if topic not in chosen.values()}
    for topic in others.values():
        notes.leave_out(topic, how_to_ask(others))
    return [f"{name}={topic}" for name, topic in chosen.items()]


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
        parts = _across_pauses(take, stepper, name)
        # A part in which only the policy drove would pass for a demo.
        return [part for part in parts if part.intervened is None or part.intervened.any()]

    # Stored runs hold a digest of their demos, so these are not cut or filled as later ones are.
    first = take.first
    if stepper.commands.pacemaker:
        first = max(first, int(stepper.commands.pacemaker.times[0]))
    times = stepper.step_times(Stretch(first, min(take.last, whole.last)), fill_gaps=False)
    if len(times) < 2:
        return []
    return [_without_gaps(stepper.episode(name, times, heard[0].first), times, stepper)]


def _across_pauses(take: Take, stepper: Stepper, name: str) -> list[Episode]:
    """The arm rests before a pause, so the steps on both sides of it make one episode."""
    pauses = [Hole(Stretch(*pause), "paused") for pause in take.pauses]
    stretches = without(Stretch(take.first, take.last), pauses)
    takeovers = [Stretch(*takeover) for takeover in take.takeovers]
    found = [stepper.episodes(stretch, name, takeovers) for stretch in stretches]
    parts = [part for episodes in found for part in episodes]
    if not pauses or not parts:
        return parts
    if any(len(episodes) > 1 for episodes in found):
        return [
            replace(
                part,
                name=f"{name}, part {number}",
                outcome=part.outcome if number == len(parts) else None,
            )
            for number, part in enumerate(parts, start=1)
        ]
    successes = [part.success for part in parts if part.success is not None]
    marks = [part.intervened for part in parts if part.intervened is not None]
    joined = replace(
        parts[-1],
        observations=np.concatenate([part.observations for part in parts]),
        actions=np.concatenate([part.actions for part in parts]),
        success=np.concatenate(successes) if len(successes) == len(parts) else None,
        intervened=np.concatenate(marks) if marks else None,
        images={
            name: JoinedPictures([part.images[name] for part in parts]) for name in parts[0].images
        },
        cautions=tuple(dict.fromkeys(caution for part in parts for caution in part.cautions)),
    )
    return [joined]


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
