"""How a node hands its result or its error to the process that started it.

That process names a folder in the environment. Under `ros2 launch` there is none.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

FOLDER_VARIABLE = "TRGAIL_OUTCOME_FOLDER"


def is_awaited() -> bool:
    return FOLDER_VARIABLE in os.environ


def hand_over_result(result: dict[str, Any]) -> None:
    _write("result.json", json.dumps(result, default=str))


def hand_over_error(node: str, message: str) -> None:
    _write(f"{node}.error", message)


def read_result(folder: Path) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, json.JSONDecodeError):
        return json.loads((folder / "result.json").read_text())
    return None


def read_error(folder: Path, node: str) -> str | None:
    with suppress(FileNotFoundError):
        return (folder / f"{node}.error").read_text()
    return None


def _write(name: str, text: str) -> None:
    if is_awaited():
        with suppress(OSError):  # The node has printed it too.
            Path(os.environ[FOLDER_VARIABLE], name).write_text(text, errors="replace")
