"""Read a folder of HDF5 files, of bags or of both as one dataset."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arm_core.datasets.bags.files.finding import folders_with_deep_bags
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.checks.assembly import in_natural_order
from arm_core.datasets.checks.failures import explaining_failures, importing
from arm_core.datasets.episode import Episode, digest
from arm_core.datasets.files import FORMATS, read_file, refuse_mask, source_of
from arm_core.datasets.lerobot import INFO
from arm_core.datasets.notes import Notes
from arm_core.spaces.fields.joints import JointAngles, JointSpeeds
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError, naming

HDF5_SUFFIXES = (".hdf5", ".h5")
CONVERTED_FROM = "converted from "  # and the name of a file or folder, as a file's source
RATE_TOLERANCE = 0.05

type Bags = dict[str, list[Path]]
"""The files of each bag, by its name."""


def read_folder(
    folder: Path, bags: Bags, mask: str | None, options: BagOptions, notes: Notes
) -> Iterator[Episode]:
    """The HDF5 files' episodes, and then those of the bags that none of them was made from."""
    files = hdf5_files(folder)
    _note_other_datasets(folder, bool(files or bags), notes)
    if not files:
        if not bags:
            raise InputError(f"is a folder with no demos in it. {FORMATS}")
        refuse_mask(mask)
        yield from read_bags(bags, options, notes)
        return

    from_files: list[Episode] = []
    for file in files:
        first = len(from_files)
        with naming(file.name), explaining_failures():
            for episode in read_file(file, mask, notes, options.cameras):
                # A file that is one episode has given that its name.
                name = file.stem if episode.name == file.stem else f"{file.name}/{episode.name}"
                from_files.append(replace(episode, name=name))
                yield from_files[-1]
            if bags:
                names = [episode.name for episode in from_files[first:]]
                converted = _converted_bags(file, names, bags)
                notes.leave_out_each(converted, f"converted into '{file.name}', which is read")
                bags = {name: parts for name, parts in bags.items() if name not in converted}
    if mask is not None:
        notes.leave_out_each(bags, "a mask names no demos of a bag")
    elif bags:
        yield from _beside_files(read_bags(bags, options, notes, from_files), from_files, notes)
    else:
        refuse_bag_options(
            options, "has no rosbag, or only those that its HDF5 files were made from"
        )


def hdf5_files(folder: Path) -> list[Path]:
    names = [file.name for file in folder.glob("[!.]*") if file.suffix.lower() in HDF5_SUFFIXES]
    return [folder / name for name in in_natural_order(names)]


def refuse_bag_options(options: BagOptions, cause: str = "is not a rosbag") -> None:
    if options.joints or options.split or options.cuts:
        raise InputError(f"{cause}. Leave out --joints, --split and --cuts.")
    if options.state_topic or options.command_topics:
        raise InputError(f"{cause}. Leave out --state-topic and --command-topics.")


def read_bags(
    bags: Bags, options: BagOptions, notes: Notes, earlier: Sequence[Episode] | None = None
) -> Iterator[Episode]:
    """The bags' episodes, laid out like the first. `earlier` are those of the folder's files."""
    with importing():
        from arm_core.datasets.bags.reading import NoTakesError, read_bag  # slow to import

    if len(bags) == 1 and earlier is None:
        yield from read_bag(next(iter(bags.values())), options, notes)
        return
    if options.cuts:
        raise InputError("holds several recordings, and --cuts is for one bag. Give that one.")
    layout = earlier[0].layout if earlier else None
    without_takes = []
    for name, files in bags.items():
        with naming(name), explaining_failures():
            try:
                episodes = read_bag(files, options, notes)
            except NoTakesError:
                without_takes.append(name)
                continue
        for episode in episodes:
            layout = layout or episode.layout
            yield replace(_laid_out_like(layout, episode), name=f"{name}/{episode.name}")
    if len(without_takes) == len(bags) and earlier is None:
        raise NoTakesError
    notes.leave_out_each(without_takes, "no take was kept there")


def _laid_out_like(layout: Layout, episode: Episode) -> Episode:
    """Even out what differs between one arm's recordings: the measured rate, the joints' order."""
    own = episode.layout
    if own.rate and layout.rate and math.isclose(own.rate, layout.rate, rel_tol=RATE_TOLERANCE):
        own = replace(own, rate=layout.rate)
    if own.joints == layout.joints or sorted(own.joints) != sorted(layout.joints):
        return replace(episode, layout=own)

    joint_order = np.array([own.joints.index(name) for name in layout.joints])
    columns = np.arange(own.obs_dim)
    for name, place in own.columns.items():
        if own.field(name).kind in (JointAngles.name, JointSpeeds.name):
            columns[place] = place.start + joint_order
    action_columns = np.arange(own.action_dim)
    # Actions of no known kind are a controller's arrays, in that controller's own order.
    if own.action_kind:
        action_columns[: len(joint_order)] = joint_order
    final = episode.final_observation
    return replace(
        episode,
        layout=replace(own, joints=layout.joints),
        observations=episode.observations[:, columns],
        actions=episode.actions[:, action_columns],
        final_observation=None if final is None else final[columns],
    )


def _converted_bags(file: Path, episode_names: list[str], bags: Bags) -> list[str]:
    """The bags beside `file` that `trgail convert` made it from."""
    source = source_of(file)
    if not source.startswith(CONVERTED_FROM):
        return []
    source = source.removeprefix(CONVERTED_FROM)
    converted = []
    for name, parts in bags.items():
        is_named = source == name or any(
            source in (part.name, _subfolder(part, file)) for part in parts
        )
        # The episodes of a converted folder are named after their bags, unless it had only one.
        has_episodes = any(episode.startswith(f"{file.name}/{name}/") for episode in episode_names)
        was_only_bag = len(bags) == 1 and source == file.absolute().parent.name
        if is_named or has_episodes or was_only_bag:
            converted.append(name)
    return converted


def _subfolder(part: Path, file: Path) -> str | None:
    """The name of the folder of a bag's part, unless that is the folder of `file`."""
    return None if part.parent == file.parent else part.parent.name


def _beside_files(
    episodes: Iterable[Episode], from_files: Sequence[Episode], notes: Notes
) -> Iterator[Episode]:
    """A bag that was renamed after it was converted is known by its steps."""
    known = {digest([episode]) for episode in from_files}
    repeated = []
    for episode in episodes:
        if digest([episode]) in known:
            repeated.append(episode.name)
        else:
            yield episode
    notes.leave_out_each(repeated, "an HDF5 file in the folder holds the same steps")


def _note_other_datasets(folder: Path, has_demos: bool, notes: Notes) -> None:
    """Folders within the folder are searched for bags alone."""
    others = []
    for name in in_natural_order(child.name for child in folder.glob("[!.]*") if child.is_dir()):
        if hdf5_files(folder / name) or (folder / name / INFO).is_file():
            others.append(name)
    deep_bags = folders_with_deep_bags(folder)
    if deep_bags and not has_demos:
        others += deep_bags
    notes.leave_out_each(deep_bags, "the bags in its own folders lie too deep. Give it by itself")
    if others and not has_demos:
        raise InputError(f"its demos are in folders within it, such as '{others[0]}'. Give one.")
    notes.leave_out_each(others, "a folder within the folder is read only for its bags")
