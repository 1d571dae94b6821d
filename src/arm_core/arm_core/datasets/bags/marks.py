"""The marks round each take. They are messages, since `ros2 bag reindex` drops custom metadata."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from arm_core.robot.profile import RobotProfile
from arm_core.spaces.layout import Layout, upgrade_format_1
from arm_core.support.errors import InputError
from arm_core.support.settings_files import parse

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Take:
    """A mark holds all of this, so each kept take can be read whatever became of the others."""

    number: int
    first: int  # the stamps, in ns, of the state before the first action and after the last
    last: int
    outcome: bool | None
    task: str | None
    layout: Layout
    robot: RobotProfile

    def mark(self, event: str) -> str:
        """`event` is start, keep or discard."""
        return json.dumps({"trgail_format_version": FORMAT_VERSION, "event": event, **asdict(self)})


def kept_takes(marks: Iterable[str]) -> list[Take]:
    takes = []
    for mark in map(json.loads, marks):
        version = mark.pop("trgail_format_version")
        if version > FORMAT_VERSION:
            raise InputError("was recorded by a newer trgail. Upgrade trgail to read it.")
        if version == 1:
            mark["layout"] = upgrade_format_1(mark["layout"])
        if mark.pop("event") == "keep":
            takes.append(parse(Take, mark, "a mark"))
    return takes
