"""Load demos as a command's options ask."""

import re
import sys
from dataclasses import dataclass, replace

from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.episode import Episode
from arm_core.datasets.fields import for_task, select_fields
from arm_core.datasets.loading import load_episodes
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError, naming, printable, suggestion
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_setup
from trgail_ros.options import DemoOptions

OUTCOMES = {"success": True, "failure": False, "unknown": None}


@dataclass(frozen=True)
class LoadedDemos:
    episodes: list[Episode]
    notes: Notes

    def print_notes(self) -> None:
        """Say what was used, what was left out and why."""
        for sentence in (*self.notes.used, *self.notes.left_out):
            print(printable(sentence), file=sys.stderr)


def setup_of(options: DemoOptions) -> Setup | None:
    """None if the demos are to be taken as they are."""
    if options.task is None and options.robot is None:
        return None
    return resolve_setup(options.task, options.robot)


def load_demos(options: DemoOptions, setup: Setup | None) -> LoadedDemos:
    """With a set-up, the episodes get its layout."""
    notes = Notes()
    episodes = load_episodes(options.demos, options.mask, _bag_options(options, setup), notes)
    with naming(options.demos):
        if options.fields:
            episodes = select_fields(episodes, options.fields)
        if setup and setup.task_name:
            is_in_order = bool(options.fields)
            episodes = for_task(episodes, setup.task_name, setup.layout, is_in_order)
        elif setup and episodes[0].layout.joints != setup.layout.joints:
            raise InputError(f"is not known to be of {options.robot}. Leave out --robot.")
        if options.outcomes:
            episodes = _labelled(episodes, options.outcomes)
        if options.exclude:
            episodes = _without(episodes, options.exclude)
    return LoadedDemos(episodes, notes)


def _bag_options(options: DemoOptions, setup: Setup | None) -> BagOptions:
    arm = setup if isinstance(setup, ArmSetup) else None
    return BagOptions(
        joints=options.joints,
        robot=arm.robot if arm else None,
        layout=arm.layout if arm and arm.task else None,
        split=options.split,
        cuts=tuple(map(_parse_cut, options.cuts)),
        state_topic=options.state_topic,
        command_topics=options.command_topics,
    )


def _parse_cut(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(\d+\.?\d*)-(\d+\.?\d*)", text)
    if not match or not float(match[1]) < float(match[2]) < 1e9:
        raise InputError(f"--cuts has '{text}'. Give seconds from the bag's start, as in 2-14.5.")
    return float(match[1]), float(match[2])


def _labelled(episodes: list[Episode], words: tuple[str, ...]) -> list[Episode]:
    if len(words) != len(episodes):
        counts = f"{len(episodes)} episodes, and --outcomes gives {len(words)}"
        raise InputError(f"has {counts}. Give one for each.")
    pairs = zip(episodes, words, strict=True)
    return [replace(episode, outcome=OUTCOMES[word]) for episode, word in pairs]


def _without(episodes: list[Episode], names: tuple[str, ...]) -> list[Episode]:
    present = [episode.name for episode in episodes]
    for name in names:
        if name not in present:
            raise InputError(f"has no episode '{name}'. {suggestion(name, present[:20])}")
    kept = [episode for episode in episodes if episode.name not in names]
    if not kept:
        raise InputError("--exclude names every episode. Keep at least one.")
    return kept
