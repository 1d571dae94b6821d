"""Which of a recording's cameras `--cameras` asks for."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode, Pictures
from arm_core.datasets.notes import MOST_NAMES, Notes, listing
from arm_core.spaces.fields import Field
from arm_core.support.errors import InputError

type Cameras = Sequence[str] | None
"""Each is NAME or NAME=SOURCE. None stands for all in trgail's recordings, and none in others."""


def choose_cameras(asked: Sequence[str], sources: Mapping[str, str]) -> dict[str, str]:
    """The source of each camera that is asked for, by the name that its field gets.

    `sources` has each camera's topic, column or array, by its short name.
    """
    check_size(cameras=len(asked))
    chosen: dict[str, str] = {}
    for text in asked:
        name, is_renamed, wanted = text.partition("=")
        if is_renamed and not re.fullmatch(r"[\w.-]+", name):
            raise InputError(f"--cameras has '{text}'. Give a plain name, as in front={wanted}.")
        short_name = _find(wanted if is_renamed else text, sources)
        if not is_renamed and (text == sources[short_name] or "/" in text):
            name = short_name
        if name in chosen or sources[short_name] in chosen.values():
            raise InputError(f"--cameras asks for '{name}' twice. Name each camera once.")
        chosen[name] = sources[short_name]
    return chosen


def take_cameras(cameras: Cameras, sources: Mapping[str, str], notes: Notes) -> dict[str, str]:
    """As `choose_cameras` for another tool's file, with a note of those that are not chosen."""
    chosen = choose_cameras(cameras or (), sources)
    others = {name: source for name, source in sources.items() if source not in chosen.values()}
    notes.leave_out_each(others.values(), how_to_ask(others))
    return chosen


def how_to_ask(names: Collection[str]) -> str:
    """The reason for leaving out these cameras."""
    return f"pictures are read only for --cameras {shlex.join(islice(names, MOST_NAMES))}"


def with_pictures(episode: Episode, images: Mapping[str, Pictures]) -> Episode:
    """The episode with these cameras, and no others."""
    if not (images or episode.images):
        return episode
    layout = episode.layout
    for name, pictures in images.items():
        if name in layout.columns:
            raise InputError(f"has a field '{name}' that is no camera. Give --cameras NAME={name}.")
        if len(pictures) != len(episode):
            raise InputError(
                f"'{episode.name}' has {len(pictures):,} pictures of '{name}' for "
                f"{len(episode):,} actions. Export the demos again."
            )
    fields = [Field(name, "image", pictures.shape[1:]) for name, pictures in images.items()]
    return replace(episode, layout=layout.with_cameras(fields), images=dict(images))


def with_chosen_cameras(episode: Episode, cameras: Cameras, notes: Notes) -> Episode:
    """Of an episode of ours, which comes with all its cameras."""
    if cameras is None:
        return episode
    chosen = take_cameras(cameras, {name: name for name in episode.images}, notes)
    return with_pictures(episode, {name: episode.images[key] for name, key in chosen.items()})


def _find(wanted: str, sources: Mapping[str, str]) -> str:
    """The short name of the camera of this name or source, or else of the one with its words."""
    if wanted in sources:
        return wanted
    found = [name for name, source in sources.items() if source.strip("/") == wanted.strip("/")]
    words = _words(wanted)
    if words and not found and "/" not in wanted:
        found = [name for name in sources if words <= _words(name)]
    if len(found) == 1:
        return found[0]
    if not sources:
        raise InputError(f"has no camera '{wanted}', nor any other. Leave out --cameras.")
    if found:
        raise InputError(f"'{wanted}' could be the cameras {listing(found)}. Name one in full.")
    raise InputError(f"has no camera '{wanted}'. Choose from: {listing(sources)}.")


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", name.lower()))
