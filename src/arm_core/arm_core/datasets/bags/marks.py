"""The marks round each take. They are messages, since `ros2 bag reindex` drops custom metadata."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.layout import Layout, upgrade_format_1
from arm_core.support.errors import InputError
from arm_core.support.settings_files import parse

FORMAT_VERSION = 3
VERSION_KEY = "trgail_format_version"


@dataclass(frozen=True)
class Take:
    """A mark holds all of this, so each kept take can be read whatever became of the others."""

    number: int
    first: int  # the stamp, in ns, of the state before the first action
    last: int  # and of that after the last
    outcome: bool | None
    task: str | None
    layout: Layout
    robot: RobotProfile
    pauses: tuple[tuple[int, int], ...] = ()  # the stamps between which it has no steps
    removed: bool = False  # It is on the disk, and is no demo.
    camera_topics: dict[str, str] = field(default_factory=dict)  # in the bag, of the layout's
    # If a policy ran, the stamps between which a person drove instead.
    takeovers: tuple[tuple[int, int], ...] = ()

    def mark(self, event: str) -> str:
        """`event` is start, pause, resume, keep or discard."""
        return json.dumps({VERSION_KEY: FORMAT_VERSION, "event": event, **asdict(self)})


@dataclass(frozen=True)
class Amendment:
    """A later change of mind about a kept take. What is None stays as it was."""

    number: int
    outcome: bool | None = None
    removed: bool | None = None

    def mark(self) -> str:
        return json.dumps({VERSION_KEY: FORMAT_VERSION, "event": "amend", **asdict(self)})


def amended(take: Take, amendments: Iterable[Amendment]) -> Take:
    """The last word holds."""
    for amendment in amendments:
        if amendment.number != take.number:
            continue
        if amendment.outcome is not None:
            take = replace(take, outcome=amendment.outcome)
        if amendment.removed is not None:
            take = replace(take, removed=amendment.removed)
    return take


@dataclass
class Marks:
    """What became of the takes of one job."""

    version: int = FORMAT_VERSION
    kept: list[Take] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)  # also of earlier jobs' takes
    discarded: int = 0
    unended: int = 0  # takes that were begun, and neither kept nor discarded


def read_marks(texts: Iterable[str]) -> Marks:
    marks = Marks()
    started = 0
    for text in texts:
        try:
            content = json.loads(text)
            marks.version = int(content.pop(VERSION_KEY))
            if marks.version > FORMAT_VERSION:
                break
            event = content.pop("event")
            if marks.version == 1:
                content["layout"] = upgrade_format_1(content["layout"])
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError("has a damaged mark of a take. Copy or record it again.") from error
        if event == "start":
            started += 1
        elif event == "discard":
            marks.discarded += 1
        elif event == "keep":
            marks.kept.append(parse(Take, content, "a mark"))
        elif event == "amend":
            marks.amendments.append(parse(Amendment, content, "a mark"))
    if marks.version > FORMAT_VERSION:
        raise InputError("was recorded by a newer trgail. Upgrade trgail to read it.")
    marks.unended = max(started - len(marks.kept) - marks.discarded, 0)
    return marks
