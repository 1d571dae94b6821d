"""Give a LeRobot dataset's episodes the pictures of the cameras that were asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from arm_core.datasets.cameras import Cameras, take_cameras
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Pictures
from arm_core.datasets.lerobot.image_columns import ColumnCamera
from arm_core.datasets.lerobot.steps import Steps
from arm_core.datasets.notes import Notes
from arm_core.datasets.picture_views import ChosenPictures
from arm_core.datasets.storage.array_roles import NO_COLOUR_NAME, PICTURE

if TYPE_CHECKING:
    from arm_core.datasets.lerobot.videos import VideoCamera

PREFIXES = ("observation.", "images.", "image.")


class DatasetCameras:
    """`exported` has the channels of each camera by its column, in an export of ours."""

    def __init__(
        self,
        folder: Path,
        info: Mapping[str, Any],
        steps: Steps,
        asked: Cameras,
        exported: Mapping[str, int],
        notes: Notes,
    ) -> None:
        features = info["features"]
        keys = [key for key in steps.pictures if _is_colour(key, features.get(key, {}))]
        notes.leave_out_each([key for key in steps.pictures if key not in keys], PICTURE)
        sources = {_short_name(key): key for key in keys}
        if len(sources) < len(keys):
            sources = {key: key for key in keys}
        if asked is None:
            asked = [key for key in exported if key in keys]
        chosen = take_cameras(asked, sources, notes)
        check_size(pictures=len(steps.episodes) * len(chosen))

        self._episodes = steps.episodes
        self._cameras: dict[str, ColumnCamera | VideoCamera] = {}
        for name, key in chosen.items():
            channels = exported.get(key, 3)
            if features.get(key, {}).get("dtype") == "video":
                from arm_core.datasets.lerobot import videos  # slow to import

                self._cameras[name] = videos.VideoCamera(folder, info, key, steps, channels)
            else:
                self._cameras[name] = ColumnCamera(folder, key, steps, channels)

    def images(self, rows: slice) -> dict[str, Pictures]:
        """`rows` are an episode's, or those of a part of one."""
        images: dict[str, Pictures] = {}
        for name, camera in self._cameras.items():
            number = self._episodes[rows.start]
            start, end = np.searchsorted(self._episodes, [number, number + 1]).tolist()
            images[name] = camera.pictures(slice(start, end))
            if rows != slice(start, end):
                part = slice(rows.start - start, rows.stop - start)
                images[name] = ChosenPictures(images[name], part)
        return images


def _is_colour(key: str, feature: Mapping[str, Any]) -> bool:
    """By what its feature says, or else by its name."""
    details = feature.get("info") or feature.get("video_info") or {}
    flags = [flag for name, flag in details.items() if name.endswith("is_depth_map")]
    return not any(flags) and not NO_COLOUR_NAME.search(key)


def _short_name(key: str) -> str:
    for prefix in PREFIXES:
        key = key.removeprefix(prefix)
    return key
