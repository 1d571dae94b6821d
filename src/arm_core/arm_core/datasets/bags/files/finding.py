"""Which bags a path holds. metadata.yaml is often wrong or absent, so it is not needed."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from arm_core.datasets.checks.assembly import in_natural_order
from arm_core.support.errors import InputError, naming
from arm_core.support.settings_files import read_yaml

# The first bytes of each kind of file.
MCAP = b"\x89MCAP0\r\n"
SQLITE = b"SQLite f"
ROS1 = b"#ROSBAG "
ZSTD = b"\x28\xb5\x2f\xfd"

PART_NAME = re.compile(
    r"(?!\.)(?P<stem>.*?)(_(?P<number>\d+))?\.(?P<storage>mcap|db3|bag)(?P<ending>\.zstd|\.active)?"
)


class ListedTopic(NamedTuple):
    name: str
    kind: str
    messages: int


def find_bags(path: Path) -> dict[str, list[Path]]:
    """The files of each bag by its name: of one file, of a bag's folder, or of a folder of bags."""
    if not path.is_dir():
        is_bag = path.is_file() and magic_of(path).startswith((MCAP, SQLITE, ROS1, ZSTD))
        return {path.name: [path]} if is_bag else {}
    found = _bags_in(path)
    for folder in in_natural_order(child.name for child in path.iterdir() if child.is_dir()):
        with naming(folder):
            inner = _bags_in(path / folder)
        for name, files in inner.items():
            found[folder if len(inner) == 1 else f"{folder}/{name}"] = files
    return found


def folders_with_deep_bags(path: Path) -> list[str]:
    """The folders in this one that hold bags' folders, which `find_bags` does not look into."""
    parts = [file for file in path.glob("[!.]*/[!.]*/*") if PART_NAME.fullmatch(file.name)]
    return in_natural_order({file.parent.parent.name for file in parts})


def earlier_parts(file: Path) -> list[Path]:
    """The files beside this one that are numbered before it without a gap, the nearest first."""
    own = PART_NAME.fullmatch(file.name)
    if own is None or own["number"] is None:
        return []
    numbered = {}
    for path in file.parent.iterdir():
        part = PART_NAME.fullmatch(path.name)
        if part and part["number"] and _recording_of(part) == _recording_of(own):
            numbered[int(part["number"])] = path
    numbers = takewhile(numbered.__contains__, range(int(own["number"]) - 1, -1, -1))
    return [numbered[number] for number in numbers]


def _recording_of(part: re.Match[str]) -> tuple[str, str]:
    """What the names of its parts share. ROS 1 puts the time at which each began into its name."""
    return re.sub(r"\d{4}(-\d\d){5}$", "", part["stem"]), part["storage"]


def magic_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(MCAP))


def listed_topics(files: Sequence[Path]) -> list[ListedTopic]:
    """What the metadata.yaml beside these files says, if it is readable and is about them."""
    folder = files[0].parent
    if _count_listed_parts(folder) != len(files):
        return []
    topics = []
    try:
        information = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        for entry in information["topics_with_message_count"]:
            topic = entry["topic_metadata"]
            topics.append(ListedTopic(topic["name"], topic["type"], int(entry["message_count"])))
    except (LookupError, TypeError, ValueError):
        return []
    return topics


def _bags_in(folder: Path) -> dict[str, list[Path]]:
    """The bags whose files lie in this folder. `x_0.mcap` and `x_1.mcap` are parts of one."""
    found: dict[str, list[Path]] = {}
    listed = _count_listed_parts(folder)
    for name in in_natural_order(path.name for path in folder.iterdir()):
        part = PART_NAME.fullmatch(name)
        if part is None:
            continue
        if part["ending"] and (folder / name).with_suffix("").exists():
            continue  # Playing a compressed bag leaves its plain copy beside it.
        if listed:
            bag = folder.name
        elif part["storage"] == "bag":
            bag = name
        else:
            bag = part["stem"]
        found.setdefault(bag, []).append(folder / name)

    present = sum(len(files) for files in found.values())
    if present < listed:
        raise InputError(
            f"has {present} of the {listed} files in its metadata.yaml. Copy the rest."
        )
    return found


def _count_listed_parts(folder: Path) -> int:
    try:
        text = (folder / "metadata.yaml").read_text(errors="replace")
    except OSError:
        return 0
    paths = re.search(r"relative_file_paths:\s*((?:- .*\s*)+)", text)
    return len(re.findall(r"^\s*- ", paths[1], re.MULTILINE)) if paths else 0
