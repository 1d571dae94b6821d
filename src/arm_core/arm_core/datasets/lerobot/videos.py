"""A camera that a LeRobot dataset keeps in videos: one an episode in v2, and shared ones in v3."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arm_core.datasets.checks.failures import check_has_content
from arm_core.datasets.lerobot import INFO, file_within
from arm_core.datasets.lerobot.steps import Steps
from arm_core.datasets.lerobot.timing import RATE_TOLERANCE
from arm_core.datasets.storage import arrow
from arm_core.datasets.storage.pictures import StoredPictures
from arm_core.pictures.video import Video
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming

PLACE_COLUMNS = ("chunk_index", "file_index", "from_timestamp", "to_timestamp")
ON_A_FRAME = 0.1  # periods, by which a timestamp may miss the frame that it names
MOST_SPARE_FRAMES = 2  # A recorder may stop its camera a little after its arm.


class Clip(NamedTuple):
    """Where an episode's frames are. Times are in s."""

    file: str
    start: float = -np.inf
    end: float = np.inf


class VideoPictures(StoredPictures):
    def __init__(self, path: Path, video: Video, frames: Array, channels: int) -> None:
        super().__init__(path, (len(frames), *video.size, channels))
        self._video = video
        self._frames = frames

    def _read(self, steps: Array) -> Iterator[Array]:
        for picture in self._video.frames(self._frames[steps]):
            yield picture[..., : self.shape[3]]


class VideoCamera:
    def __init__(
        self, folder: Path, info: Mapping[str, Any], key: str, steps: Steps, channels: int
    ) -> None:
        self._folder = folder
        self._info = info
        self._key = key
        self._steps = steps
        self._channels = channels
        self._videos: dict[str, Video] = {}
        self._places = _listed_places(folder, key)

    def pictures(self, episode_rows: slice) -> VideoPictures:
        """Of one whole episode."""
        number = int(self._steps.episodes[episode_rows.start])
        clip = self._clip(number)
        path = file_within(self._folder, clip.file)
        with naming(clip.file):
            if clip.file not in self._videos:
                check_has_content(path)
                self._videos[clip.file] = Video(path)
            video = self._videos[clip.file]
            period = float(np.median(np.diff(video.times[:100]))) if len(video.times) > 1 else 1.0
            first, end = np.searchsorted(video.times, np.array(clip[1:]) - period / 2)
            times = video.times[first:end]
            frames = self._frames_of_rows(times - times[:1], period, episode_rows)
            if frames is None:
                steps = episode_rows.stop - episode_rows.start
                raise InputError(
                    f"has {len(times):,} frames for the {steps:,} steps of episode {number}, and "
                    "the timestamps do not tell which is whose. Copy or record it again."
                )
        return VideoPictures(path, video, first + frames, self._channels)

    def _frames_of_rows(self, times: Array, period: float, rows: slice) -> Array | None:
        """The frame of each row, among those at `times` from the episode's start."""
        count = rows.stop - rows.start
        # A recorder writes a frame with each row, even if it is too slow for the video's rate.
        if len(times) == count:
            return np.arange(count)
        fps = float(self._info.get("fps") or 0)
        is_at_fps = abs(fps * period - 1) <= RATE_TOLERANCE
        timestamps = self._steps.timestamps
        if timestamps is not None and len(times):
            wanted = timestamps[rows].astype(np.float64)
            frames = np.searchsorted(times, wanted + ON_A_FRAME * period) - 1
            lags = wanted - times[frames]
            allowed = ON_A_FRAME * period if is_at_fps else 2 * period
            if (np.diff(wanted) > 0).all() and frames[0] >= 0 and (lags <= allowed).all():
                return frames
        numbers = self._steps.frames[rows]
        spare = len(times) - 1 - numbers[-1]
        return numbers if numbers[0] >= 0 and 0 <= spare <= MOST_SPARE_FRAMES else None

    def _clip(self, episode: int) -> Clip:
        chunk = episode // int(self._info.get("chunks_size") or 1000)
        names = {"episode_index": episode, "episode_chunk": chunk, "chunk_index": chunk}
        span: list[float] = []
        if self._places:
            if episode not in self._places:
                raise InputError(f"meta/episodes lacks episode {episode}. Copy that folder again.")
            chunk_index, file_index, *span = self._places[episode]
            names |= {"chunk_index": int(chunk_index), "file_index": int(file_index)}
        try:
            return Clip(self._info["video_path"].format(video_key=self._key, **names), *span)
        except (AttributeError, LookupError, ValueError) as error:
            raise InputError(
                f"neither {INFO} nor meta/episodes says where the videos of '{self._key}' are. "
                "Copy the dataset's meta folder again."
            ) from error


def _listed_places(folder: Path, key: str) -> dict[int, list[float]]:
    """The values of `PLACE_COLUMNS` by episode. Only v3 lists them."""
    columns = ["episode_index", *(f"videos/{key}/{name}" for name in PLACE_COLUMNS)]
    places: dict[int, list[float]] = {}
    for file in sorted(folder.glob("meta/episodes/**/[!.]*.parquet")):
        with naming(file.relative_to(folder)):
            schema, _ = arrow.parquet_contents(file)
            if set(columns) <= set(schema.names):
                table = arrow.read_parquet(file, columns)
                rows = np.hstack([arrow.numbers_of(name, table[name]) for name in columns])
                places |= {int(row[0]): row[1:] for row in rows.tolist()}
    return places
