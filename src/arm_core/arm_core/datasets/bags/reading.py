"""A bag's episodes: its kept takes, or the stretches that the user has chosen, or all of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arm_core.datasets.bags.marks import kept_takes
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.steps import Stepper
from arm_core.datasets.bags.streams import Bag
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.spaces.arm_interface import ArmInterface, arm_layout
from arm_core.support.errors import InputError
from arm_core.support.topic_names import MARKS

LOOK_SECONDS, RESTING_SPEED = 0.1, 0.03  # s, and rad/s of the fastest joint
SHORTEST_SECONDS = 0.5  # a shorter motion is a bump


class NoTakesError(InputError):
    """A bag of `trgail teleop` in which no take was kept."""

    def __init__(self) -> None:
        super().__init__("holds no kept take. Record one, and keep it.")


def read_takes_since(file: Path, since: int) -> list[Episode]:
    """The kept takes from byte `since` on, of a file that our recorder may still be writing."""
    try:
        return read_takes(Bag([file], since))
    except NoTakesError:
        return []


def read_bag(files: Sequence[Path], options: BagOptions, notes: Notes) -> list[Episode]:
    bag = Bag(files)
    if any(topic.endswith(MARKS) for topic in bag.types):
        if options.joints or options.split or options.cuts:
            raise InputError("has its takes marked. Leave out --joints, --split and --cuts.")
        return read_takes(bag)
    robot = options.robot
    interface = ArmInterface(options.layout or arm_layout(robot), robot) if robot else None
    stepper = Stepper(bag, options.joints, interface)
    start = int(stepper.timeline.times[0])
    stretches = [(start + round(a * 1e9), start + round(b * 1e9)) for a, b in options.cuts]
    if options.split:
        stretches = _motions(stepper, options.split)
    episodes = []
    for first, last in stretches or [(stepper.first, stepper.last)]:
        name = f"{(first - start) / 1e9:.1f}-{(last - start) / 1e9:.1f} s"
        if (episode := stepper.episode(name, first, last)) is None:
            length = (stepper.last - start) / 1e9
            raise InputError(f"has no step in {name}. Choose a stretch within its {length:.1f} s.")
        episodes.append(episode)
    return episodes


def read_takes(bag: Bag) -> list[Episode]:
    episodes, stepper = [], None
    if len(topics := {topic for topic, _ in bag.marks}) > 1:
        raise InputError(
            f"has the marks of several jobs: {', '.join(topics)}. Record one at a time."
        )
    for take in kept_takes(text for _, text in bag.marks):
        if stepper is None or stepper.layout != take.layout:
            within = bag.marks[0][0].removesuffix(MARKS)
            stepper = Stepper(bag, (), ArmInterface(take.layout, take.robot), within)
        if not stepper.timeline.is_stamped:
            raise InputError(
                "its clock runs backwards, as if the arm was restarted. Split the bag."
            )
        # A recorder that began or ended within a take has only a part of it.
        whole = (
            stepper.first <= take.first
            and take.last - 1e9 / (take.layout.rate or 1) <= stepper.last
        )
        if whole and (episode := stepper.episode(f"take {take.number}", take.first, take.last)):
            outcome = episode.outcome if take.outcome is None else take.outcome
            episodes.append(replace(episode, outcome=outcome, task=take.task))
    if not episodes:
        raise NoTakesError
    return episodes


def _motions(stepper: Stepper, rest: float) -> list[tuple[int, int]]:
    line, look = stepper.timeline, round(LOOK_SECONDS * 1e9)
    times = np.arange(stepper.first, stepper.last, look)
    travel = np.abs(np.diff(line.values(line.joints, "position", times), axis=0)).max(axis=1)
    moving = times[:-1][travel > RESTING_SPEED * LOOK_SECONDS]
    runs = np.split(moving, np.flatnonzero(np.diff(moving) > rest * 1e9) + 1)
    found = [
        (int(r[0]), int(r[-1]) + 2 * look)
        for r in runs
        if len(r) * LOOK_SECONDS >= SHORTEST_SECONDS
    ]
    if not found:
        raise InputError("its arm never moves, so it cannot be split. Leave out --split.")
    return found
