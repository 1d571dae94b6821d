"""What our exports store beside LeRobot's own files, which have no place for it.

LeRobot ignores `meta/trgail.json`, and its tools edit a dataset without updating that. So each
entry names its episode by a checksum, and says nothing of an episode that has changed.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from arm_core.datasets.checks.failures import read_json
from arm_core.datasets.checks.validation import check_fields, image_fields
from arm_core.datasets.episode import Episode
from arm_core.datasets.lerobot import CAMERA_PREFIX, STATE
from arm_core.datasets.native import FORMAT_VERSION, OPTIONAL_COLUMNS
from arm_core.datasets.notes import Notes
from arm_core.datasets.storage import arrow
from arm_core.datasets.storage.pictures import StoredPictures
from arm_core.pictures.stills import decode_still
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming

EXTRAS = "meta/trgail.json"
ROWS_WITH_PICTURES = 32  # in one row group of a Parquet file, which is read whole


class ParquetPictures(StoredPictures):
    """One episode's pictures, whose row groups follow one another from `first_group` on."""

    def __init__(self, path: Path, shape: tuple[int, ...], column: str, first_group: int) -> None:
        super().__init__(path, shape)
        self._column = column
        self._first_group = first_group

    def _read(self, steps: Array) -> Iterator[Array]:
        loaded_group = None
        for step in steps.tolist():
            group, row = divmod(step, ROWS_WITH_PICTURES)
            if group != loaded_group:
                table = arrow.read_parquet(self.path, [self._column], self._first_group + group)
                loaded_group = group
            encoded = table[self._column][row]["bytes"].as_py()
            yield decode_still(encoded)[..., : self.shape[3]]


def write_extras(
    folder: Path, episodes: Sequence[Episode], fps: float, places: Sequence[tuple[str, int]]
) -> None:
    """`places` gives each episode's data file and its first row group there."""
    entries = []
    for episode, (file, first_group) in zip(episodes, places, strict=True):
        final = episode.final_observation
        entries.append({
            "checksum": _checksum(episode),
            "name": episode.name,
            "outcome": episode.outcome,
            "last_success": bool(success_column(episode)[-1]),
            "teleoperated": episode.teleoperated,
            "cautions": episode.cautions,
            "final_observation": None if final is None else final.tolist(),
            "unknown": [key for key in OPTIONAL_COLUMNS if getattr(episode, key) is None],
            "file": file,
            "first_row_group": first_group,
        })  # fmt: skip
    files = {file for file, _ in places}
    extras = {
        "format_version": FORMAT_VERSION,
        "layout": json.loads(episodes[0].layout.to_json()),
        "task": episodes[0].task,
        "fps": fps,
        "file_sizes": {file: (folder / file).stat().st_size for file in sorted(files)},
        "episodes": entries,
    }
    (folder / EXTRAS).write_text(json.dumps(extras))


class Extras:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with naming(EXTRAS):
            self._content = read_json(folder / EXTRAS)
            version = self._content["format_version"]
            if version > FORMAT_VERSION:
                raise InputError("was written by a newer trgail. Upgrade trgail to read it.")
            self._layout = Layout.from_json(json.dumps(self._content["layout"]), version)
        # Pictures are found by their place in a file, which an edit would move.
        self._has_pictures = all(
            (folder / file).is_file() and (folder / file).stat().st_size == size
            for file, size in self._content["file_sizes"].items()
        )

    @property
    def picture_columns(self) -> list[str]:
        if not self._has_pictures:
            return []
        return [CAMERA_PREFIX + field.name for field in image_fields(self._layout)]

    def restore(self, episodes: list[Episode], notes: Notes) -> list[Episode]:
        """The episodes as they were exported, from the same as any LeRobot dataset gives them."""
        layout = self._layout
        expected = Layout.of_vectors(
            {STATE: layout.obs_dim}, layout.action_dim, self._content["fps"]
        )
        if episodes[0].layout != expected:
            notes.leave_out(f"Left out '{EXTRAS}': the dataset's columns have changed since.")
            return episodes
        entries: dict[int, list[dict[str, Any]]] = {}
        for entry in reversed(self._content["episodes"]):
            entries.setdefault(entry["checksum"], []).append(entry)
        matched = []
        for episode in episodes:
            same = entries.get(_checksum(episode))
            matched.append(same.pop() if same else None)

        if image_fields(layout) and not (self._has_pictures and all(matched)):
            notes.leave_out("Left out the pictures: the dataset was edited after its export.")
            layout = replace(layout, fields=tuple(layout.field(name) for name in layout.columns))
        restored = []
        for episode, entry in zip(episodes, matched, strict=True):
            episode = replace(episode, layout=layout, task=self._content["task"])
            if entry is None:
                with naming(episode.name):
                    check_fields(episode)
                restored.append(episode)
            else:
                restored.append(self._restore_one(episode, entry))
        return restored

    def _restore_one(self, episode: Episode, entry: dict[str, Any]) -> Episode:
        final = entry["final_observation"]
        images = {}
        for field in image_fields(episode.layout):
            images[field.name] = ParquetPictures(
                self._folder / entry["file"],
                (len(episode), *field.shape),
                CAMERA_PREFIX + field.name,
                entry["first_row_group"],
            )
        # If someone has relabelled the last step since the export, that is the outcome now.
        outcome = entry["outcome"]
        if episode.success is not None and bool(episode.success[-1]) != entry["last_success"]:
            outcome = episode.outcome
        unknown: dict[str, Any] = dict.fromkeys(entry["unknown"])
        return replace(
            episode,
            name=entry["name"] or episode.name,
            outcome=outcome,
            teleoperated=entry["teleoperated"],
            cautions=tuple(entry["cautions"]),
            final_observation=None if final is None else np.array(final, np.float32),
            images=images,
            **unknown,
        )


def success_column(episode: Episode) -> Array:
    """LeRobot has no outcomes. Without success for each step, the last one stands for it."""
    if episode.success is not None:
        return episode.success
    success = np.zeros(len(episode), bool)
    success[-1] = bool(episode.outcome)
    return success


def _checksum(episode: Episode) -> int:
    return zlib.crc32(episode.actions.tobytes(), zlib.crc32(episode.observations.tobytes()))
