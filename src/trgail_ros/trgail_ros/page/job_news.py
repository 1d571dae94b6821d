"""What the page's node and the job's supervisor tell each other, by files in the job's folder.

Under `ros2 launch` there is no such folder.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from arm_core.support import node_outcomes

LISTENING = "page.listening"
ENDING = "ending.json"


@dataclass(frozen=True)
class JobEnding:
    kind: Literal["finished", "interrupted", "crashed", "unknown"]
    cause: str = ""  # of a crash


def announce_listening() -> None:
    if node_outcomes.is_awaited():
        (_own_folder() / LISTENING).touch()


def is_listening(folder: Path) -> bool:
    return (folder / LISTENING).exists()


def announce_ending(folder: Path, ending: JobEnding) -> None:
    with suppress(OSError):  # A full disk may be what has ended the job.
        (folder / ENDING).write_text(json.dumps(asdict(ending)))


def read_ending() -> JobEnding:
    """Why the page's node was told to stop. Ctrl-C reaches it as soon as the supervisor."""
    if not node_outcomes.is_awaited():
        return JobEnding("unknown")
    try:
        return JobEnding(**json.loads((_own_folder() / ENDING).read_text()))
    except FileNotFoundError:
        return JobEnding("interrupted")
    except ValueError:
        return JobEnding("unknown")


def _own_folder() -> Path:
    return Path(os.environ[node_outcomes.FOLDER_VARIABLE])
