"""Commands to suggest to the user, spelt so that they can be pasted."""

import shlex
import shutil
import sys
from pathlib import Path


def shown(path: Path) -> Path:
    """Relative to the working folder, if it lies inside."""
    path = path.absolute()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def command_line(*arguments: str | Path) -> str:
    words = [str(shown(word)) if isinstance(word, Path) else word for word in arguments]
    return shlex.join([*_program(), *words])


def _program() -> list[str]:
    if shutil.which("trgail"):
        return ["trgail"]
    script = Path(sys.executable).with_name("trgail")  # in an environment that is not activated
    return [str(shown(script))] if script.exists() else ["ros2", "run", "trgail_ros", "trgail"]
