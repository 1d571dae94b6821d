"""A bag of `trgail teleop` has a file for each session, with a clock and topics of its own."""

import struct
from pathlib import Path

from mcap.exceptions import McapError
from mcap.records import Header
from mcap.stream_reader import StreamReader

from arm_core.datasets.bags.files.containers import Receiver, read_messages
from arm_core.datasets.bags.files.finding import MCAP, PART_NAME, magic_of
from arm_core.datasets.bags.files.messages import TEXT
from arm_core.datasets.bags.marks import Marks, read_marks
from arm_core.datasets.checks.assembly import in_natural_order
from arm_core.support.message_decoding import decode
from arm_core.support.topic_names import MARKS

LIBRARY = "trgail"  # as the header of each file names its writer


def is_session(file: Path) -> bool:
    """Whether our recorder wrote it. The parts of `ros2 bag record` are one recording."""
    if not file.is_file() or magic_of(file) != MCAP:
        return False
    with file.open("rb") as stream:
        try:
            header = next(StreamReader(stream).records)
        except (McapError, struct.error, ValueError):
            return False
    return isinstance(header, Header) and header.library == LIBRARY


def sessions_in(folder: Path) -> list[Path]:
    """In the order in which they were recorded."""
    names = in_natural_order(path.name for path in folder.glob("[!.]*.mcap"))
    return [folder / name for name in names if is_session(folder / name)]


def later_sessions(file: Path) -> list[Path]:
    """Those that were added to its bag after this one, and may amend its takes."""
    same_bag = [path for path in sessions_in(file.parent) if stem_of(path) == stem_of(file)]
    return same_bag[same_bag.index(file) + 1 :] if file in same_bag else []


def stem_of(file: Path) -> str:
    """Its name without the session's number."""
    part = PART_NAME.fullmatch(file.name)
    return part["stem"] if part else file.stem


def marks_in(file: Path) -> Marks:
    """Without decoding anything else."""
    texts: list[str] = []

    def receive(_: int, raw: bytes) -> None:
        texts.append(decode(raw, TEXT, False).data)

    def subscribe(topic: str, kind: str, _: str) -> Receiver | None:
        return receive if kind == TEXT and topic.endswith(MARKS) else None

    read_messages(file, subscribe)
    return read_marks(texts)
