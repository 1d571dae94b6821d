"""What our exports store beside LeRobot's own files, which have no place for it.

LeRobot ignores `meta/trgail.json`, and its tools edit a dataset without updating that. So each
entry names its episode by a checksum, and says nothing of an episode that has changed.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from arm_core.datasets.checks.failures import read_json
from arm_core.datasets.checks.validation import check_fields
from arm_core.datasets.episode import Episode
from arm_core.datasets.lerobot import CAMERA_PREFIX, STATE
from arm_core.datasets.native import FORMAT_VERSION, OPTIONAL_COLUMNS
from arm_core.datasets.notes import Notes
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming

EXTRAS = "meta/trgail.json"


def write_extras(folder: Path, episodes: Sequence[Episode], fps: float) -> None:
    entries = []
    for episode in episodes:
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
        })  # fmt: skip
    extras = {
        "format_version": FORMAT_VERSION,
        "layout": json.loads(episodes[0].layout.to_json()),
        "task": episodes[0].task,
        "fps": fps,
        "episodes": entries,
    }
    (folder / EXTRAS).write_text(json.dumps(extras))


class Extras:
    def __init__(self, folder: Path) -> None:
        with naming(EXTRAS):
            self._content = read_json(folder / EXTRAS)
            version = self._content["format_version"]
            if version > FORMAT_VERSION:
                raise InputError("was written by a newer trgail. Upgrade trgail to read it.")
            self._layout = Layout.from_json(json.dumps(self._content["layout"]), version)

    @property
    def camera_channels(self) -> dict[str, int]:
        """By each camera's column."""
        return {CAMERA_PREFIX + camera.name: camera.shape[2] for camera in self._layout.cameras}

    def restore(self, episodes: list[Episode], notes: Notes) -> list[Episode]:
        """The episodes as they were exported, from the same as any LeRobot dataset gives them."""
        layout = self._layout
        expected = Layout.of_vectors(
            {STATE: layout.obs_dim}, layout.action_dim, self._content["fps"]
        )
        if episodes[0].layout.with_cameras(()) != expected:
            notes.leave_out(f"Left out '{EXTRAS}': the dataset's columns have changed since.")
            return episodes
        entries: dict[int, list[dict[str, Any]]] = {}
        for entry in reversed(self._content["episodes"]):
            entries.setdefault(entry["checksum"], []).append(entry)
        matched = []
        for episode in episodes:
            same = entries.get(_checksum(episode))
            matched.append(same.pop() if same else None)

        if episodes[0].layout.cameras != layout.cameras:
            layout = layout.with_cameras(episodes[0].layout.cameras)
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
