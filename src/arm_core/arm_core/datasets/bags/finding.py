"""Which bags a path holds. metadata.yaml is often wrong or absent, so it is not needed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arm_core.datasets.assembly import in_natural_order
from arm_core.support.errors import InputError, naming
from arm_core.support.settings_files import read_yaml

HDF5_SUFFIXES = (".hdf5", ".h5")
MCAP, SQLITE, ROS1, ZSTD = b"\x89MCAP0\r\n", b"SQLite f", b"#ROSBAG ", b"\x28\xb5\x2f\xfd"


def find_bags(path: Path) -> dict[str, list[Path]]:
    """The files of each: of one file, of a bag's folder, or of a folder of bags."""
    if not path.is_dir():
        is_bag = path.is_file() and magic_of(path).startswith((MCAP, SQLITE, ROS1, ZSTD))
        return {path.name: [path]} if is_bag else {}
    found = _recordings(path)
    for name in in_natural_order(child.name for child in path.iterdir() if child.is_dir()):
        with naming(name):
            inner = _recordings(path / name)
        found |= {name if len(inner) == 1 else f"{name}/{bag}": inner[bag] for bag in inner}
    return found


def _recordings(folder: Path) -> dict[str, list[Path]]:
    """The bags whose files lie in this folder. `x_0.mcap` and `x_1.mcap` are parts of one."""
    found: dict[str, list[Path]] = {}
    listed = _listed_parts(folder)
    for name in in_natural_order(path.name for path in folder.iterdir()):
        if match := re.fullmatch(r"(?!\.)(.*?)(_\d+)?\.(mcap|db3|bag)(\.zstd|\.active)?", name):
            if match[4] and (folder / name).with_suffix("").exists():
                continue  # playing a compressed bag leaves its plain copy beside it
            bag = folder.name if listed else name if match[3] == "bag" else match[1]
            found.setdefault(bag, []).append(folder / name)
    if listed > (present := sum(map(len, found.values()))):
        raise InputError(
            f"has {present} of the {listed} files in its metadata.yaml. Copy the rest."
        )
    return found


def magic_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def listed_topics(files: Sequence[Path]) -> list[tuple[str, str, int]]:
    """Each topic, its type and its number of messages, if a metadata.yaml lists these files."""
    with suppress(InputError, LookupError, TypeError, ValueError):
        if _listed_parts(folder := files[0].parent) == len(files):
            listed = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
            return [
                (t["topic_metadata"]["name"], t["topic_metadata"]["type"], int(t["message_count"]))
                for t in listed["topics_with_message_count"]
            ]
    return []


def _listed_parts(folder: Path) -> int:
    with suppress(OSError):
        text = (folder / "metadata.yaml").read_text(errors="replace")
        if paths := re.search(r"relative_file_paths:\s*((?:- .*\s*)+)", text):
            return len(re.findall(r"^\s*- ", paths[1], re.MULTILINE))
    return 0
