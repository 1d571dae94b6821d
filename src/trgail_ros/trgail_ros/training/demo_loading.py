"""Load demos as a command's options ask."""

import difflib
import re
import sys
from dataclasses import dataclass, replace

from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.cameras import Cameras
from arm_core.datasets.episode import Episode
from arm_core.datasets.fields import for_task, select_fields
from arm_core.datasets.loading import load_episodes
from arm_core.datasets.notes import Notes
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError, naming, printable
from arm_core.support.gymnasium_ids import is_same_id
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_setup
from trgail_ros.options import Convert, DemoOptions, Inspect, Success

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
    if not (options.task or options.robot or options.arm):
        return None
    return resolve_setup(options.task, options.robot, options.arm)


def load_demos(options: DemoOptions, setup: Setup | None) -> LoadedDemos:
    """With a set-up, the episodes get its layout."""
    notes = Notes()
    bag = _bag_options(options, setup)
    episodes = load_episodes(options.demos, options.mask, bag, notes, _cameras(options, setup))
    recorded = episodes[0].layout
    cameras = recorded.cameras if options.cameras else ()
    with naming(options.demos):
        if options.fields:
            unlisted = [camera.name for camera in cameras if camera.name not in options.fields]
            episodes = select_fields(episodes, [*options.fields, *unlisted])
        if setup and setup.task_name:
            is_in_order = bool(options.fields)
            layout = setup.layout
            if not layout.cameras:
                layout = layout.with_cameras(cameras)
            if is_same_id(episodes[0].task or "", setup.task_name):
                _note_other_arguments(str(episodes[0].task), setup.task_name, notes)
            episodes = for_task(episodes, setup.task_name, layout, is_in_order)
            if not is_in_order:
                _note_other_fields(recorded, layout, setup, notes)
        elif setup and episodes[0].layout.joints != setup.layout.joints:
            option = "--robot" if options.robot else "--arm"
            raise InputError(
                f"is not known to be of {options.robot or options.arm}. Leave out {option}."
            )
        if options.outcomes:
            episodes = _labelled(episodes, options.outcomes)
        if options.exclude:
            episodes = _without(episodes, options.exclude, notes)
    return LoadedDemos(episodes, notes)


def _cameras(options: DemoOptions, setup: Setup | None) -> Cameras:
    """Those of the options, or else of the task, which may have none."""
    if options.cameras:
        return options.cameras
    if setup and setup.task_name:
        return [camera.name for camera in setup.layout.cameras]
    # A camera's gaps must not cut the demos of a policy that does not see.
    keeps_all = isinstance(options, Inspect | Convert | Success)
    return None if keeps_all or options.fields else ()


def _note_other_arguments(recorded: str, task: str, notes: Notes) -> None:
    if recorded != task:
        notes.use(f"The demos were recorded with other arguments: {recorded}.")


def _note_other_fields(recorded: Layout, layout: Layout, setup: Setup, notes: Notes) -> None:
    others = [field.name for field in recorded.fields]
    if not recorded.columns.keys() >= layout.columns.keys():
        # The whole row was taken by its width, so only images can have been left out.
        others = [name for name in others if name not in recorded.columns]
    assert setup.task
    observed = {field.name for field in (*layout.fields, *setup.task.layout.fields)}
    unobserved = [name for name in others if name not in observed]
    notes.leave_out_each(unobserved, f"not observed in {setup.task_name}")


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


def _without(episodes: list[Episode], names: tuple[str, ...], notes: Notes) -> list[Episode]:
    """A name also stands for all that lies within it, such as a bag's takes in a folder."""
    # A shell completes the name of a bag's folder with a slash.
    excluded = {name.rstrip("/") for name in names}
    known = set()
    kept = []
    dropped = []
    for episode in episodes:
        own_names = _names_of(episode)
        known.update(own_names)
        if excluded.isdisjoint(own_names):
            kept.append(episode)
        else:
            dropped.append(episode.name)
    unknown = sorted(excluded - known)
    if unknown:
        raise InputError(f"has no episode '{unknown[0]}'. {_name_remedy(unknown[0], known)}")
    if not kept:
        raise InputError("--exclude names every episode. Keep at least one.")
    notes.leave_out_each(dropped, "named by --exclude")
    return kept


def _names_of(episode: Episode) -> list[str]:
    """'monday' and 'monday/take 3' for the episode 'monday/take 3'."""
    parts = episode.name.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _name_remedy(name: str, known: set[str]) -> str:
    nearest = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else "`trgail inspect` lists their names."
