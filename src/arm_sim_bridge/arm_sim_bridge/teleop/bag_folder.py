"""The folder of a bag, to which each session of `trgail teleop` adds a file."""

import fcntl
import os
import weakref
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from arm_core.datasets.bags.files.finding import PART_NAME
from arm_core.datasets.bags.marks import amended
from arm_core.datasets.bags.sessions import marks_in, sessions_in, stem_of
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError, naming

ANOTHER = "Choose another --out."


class BagFolder:
    """Follows the folder if it is renamed or moved while a job runs."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        self._close = weakref.finalize(self, os.close, self._descriptor)

    @property
    def path(self) -> Path:
        return Path(f"/proc/self/fd/{self._descriptor}").readlink()

    def lock(self) -> None:
        """Until it is closed, or this process ends."""
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"another job is recording into it. {ANOTHER}") from error

    def close(self) -> None:
        self._close()


@dataclass(frozen=True)
class NextSession:
    file: str  # its name
    number: int = 0  # from 0
    last_take: int = 0  # the highest number that a kept take has had
    kept_takes: int = 0  # that are not removed
    cameras: tuple[Field, ...] | None = None  # of the takes, if there are any


def next_session(folder: Path, task: str | None, layout: Layout) -> NextSession:
    """Refuses a folder to which takes of this task and layout cannot be added."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return NextSession(f"{folder.resolve().name.lstrip('.') or 'bag'}_0.mcap")
    with naming(str(folder)):
        sessions = _sessions_to_add_to(folder)
        all_marks = [marks_in(file) for file in sessions]
        amendments = [amendment for marks in all_marks for amendment in marks.amendments]
        takes = [amended(take, amendments) for marks in all_marks for take in marks.kept]
        for take in takes:
            if Path(take.task or "").name != Path(task or "").name:
                raise InputError(f"holds takes of {take.task or 'no task'}. {ANOTHER}")
            if take.layout.with_cameras(()) != layout.with_cameras(()):
                raise InputError(f"holds takes of another arm, or with other fields. {ANOTHER}")

    # The files of a folder that was renamed have kept their name.
    stem = stem_of(sessions[0])
    parts = [PART_NAME.fullmatch(path.name) for path in folder.iterdir()]
    number = 1 + max(int(part["number"] or 0) for part in parts if part and part["stem"] == stem)
    name = f"{stem}_{number}.mcap"
    last_take = max((take.number for take in takes), default=0)
    kept_takes = sum(not take.removed for take in takes)
    cameras = takes[0].layout.cameras if takes else None
    return NextSession(name, number, last_take, kept_takes, cameras)


def _sessions_to_add_to(folder: Path) -> list[Path]:
    sessions = sessions_in(folder) if folder.is_dir() else []
    if len({stem_of(file) for file in sessions}) != 1:
        raise InputError(f"already holds a recording that is not ours, or other files. {ANOTHER}")
    with closing(BagFolder(folder)) as probe:
        probe.lock()
    return sessions
