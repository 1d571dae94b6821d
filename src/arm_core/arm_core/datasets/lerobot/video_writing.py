"""Write a camera as LeRobot v3 keeps one: whole episodes, one after another, in a few videos."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arm_core.datasets.episode import Episode
from arm_core.datasets.lerobot import CAMERA_PREFIX, FILES_IN_A_CHUNK
from arm_core.datasets.lerobot.videos import PLACE_COLUMNS
from arm_core.datasets.picture_views import in_blocks
from arm_core.pictures.video import CODEC, VideoWriter, pixel_format
from arm_core.spaces.fields import Field

VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
VIDEO_MEGABYTES = 200


def write_videos(
    folder: Path, episodes: Sequence[Episode], camera: Field, fps: float
) -> dict[str, list[float]]:
    """Returns the columns of meta/episodes that say where each episode's frames are."""
    key = CAMERA_PREFIX + camera.name
    places: list[tuple[int, int, float, float]] = []
    file_number = 0
    while len(places) < len(episodes):
        chunk_index, file_index = divmod(file_number, FILES_IN_A_CHUNK)
        name = VIDEO_PATH.format(video_key=key, chunk_index=chunk_index, file_index=file_index)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with VideoWriter(folder / name, (camera.shape[0], camera.shape[1]), fps) as writer:
            while len(places) < len(episodes) and writer.written_bytes < VIDEO_MEGABYTES * 2**20:
                start = writer.count
                for block in in_blocks(episodes[len(places)].images[camera.name]):
                    writer.write(block)
                places.append((chunk_index, file_index, start / fps, writer.count / fps))
        file_number += 1
    columns = zip(PLACE_COLUMNS, zip(*places, strict=True), strict=True)
    return {f"videos/{key}/{name}": list(values) for name, values in columns}


def video_feature(camera: Field, fps: float) -> dict[str, Any]:
    height, width, _ = camera.shape
    details = {
        "height": height,
        "width": width,
        "codec": CODEC,
        "pix_fmt": pixel_format((height, width)),
        "is_depth_map": False,
        "fps": fps,
        "channels": 3,
    }
    info = {f"video.{name}": value for name, value in details.items()} | {"has_audio": False}
    return {"dtype": "video", "shape": [height, width, 3], "info": info}
