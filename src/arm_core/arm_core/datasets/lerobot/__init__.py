"""LeRobot's datasets: a folder with `meta/info.json`, and Parquet files of steps under `data/`."""

from pathlib import Path

from arm_core.support.errors import InputError

INFO = "meta/info.json"
STATE = "observation.state"
ACTION = "action"
CAMERA_PREFIX = "observation.images."
FILES_IN_A_CHUNK = 1000


def file_within(folder: Path, name: str) -> Path:
    """A file that the dataset names. It may be a link, as those of a download's cache are."""
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"names the file {name!r}, which is outside it. Move that into it.")
    if not (folder / name).is_file():
        raise InputError(
            f"lacks its file {name!r}. Download it too, or leave that camera out of --cameras."
        )
    return folder / name
