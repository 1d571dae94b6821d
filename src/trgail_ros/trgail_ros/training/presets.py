"""Settings from `config/presets` and from the user's own files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arm_core.config_files import parse, read_yaml, suggestion
from arm_core.errors import InputError
from arm_sim_bridge.tasks import TASK_NAMES
from trgail_ros.learning.settings import Settings

PRESETS = Path(__file__).parents[1] / "presets"


def preset_path(preset: str, beside: Path = Path()) -> Path:
    """The file of a shipped preset's name, or of a path that is relative to `beside`."""
    shipped = {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}
    path = shipped.get(preset, beside / Path(preset).expanduser())
    if not path.exists():
        remedy = "Check the path." if path.suffix else suggestion(preset, shipped)
        raise InputError(f"{preset}: no such preset or file. {remedy}")
    return path


def load_settings(
    task: str, presets: Sequence[Path] = (), changes: Mapping[str, Any] | None = None
) -> Settings:
    """The defaults, then each preset, then `changes`."""
    values: dict[str, Any] = {}
    for path in (PRESETS / "default.yaml", *presets):
        values |= _values(path, task)
        settings = parse(Settings, values, path)
    return parse(Settings, values | dict(changes), "variant") if changes else settings


def _values(path: Path, task: str) -> dict[str, Any]:
    values = read_yaml(path)
    sections = values.pop("tasks", {})
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise InputError(f"{path}: 'tasks' must give each task its 'key: value' lines.")
    for name in sections.keys() - set(TASK_NAMES):
        raise InputError(f"{path}: there is no task '{name}'. {suggestion(name, TASK_NAMES)}")
    return values | sections.get(task, {})
