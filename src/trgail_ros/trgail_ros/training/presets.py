"""Settings from `config/presets` and from the user's own files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arm_core.config_files import parse, read_yaml, suggestion
from arm_core.errors import InputError
from arm_sim_bridge.tasks import STANDIN_TASK, TASK_NAMES, load_task
from trgail_ros.learning.settings import ReplaySettings, Settings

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
        values.pop("replay", None)
        settings = parse(Settings, values, path)
    return parse(Settings, values | dict(changes), "variant") if changes else settings


def load_replay_settings(task: str, presets: Sequence[Path]) -> ReplaySettings:
    """From the `replay` section of each preset, the first of which must give them all."""
    values: dict[str, Any] = {}
    for path in presets:
        if not isinstance(section := _values(path, task).get("replay", {}), dict):
            raise InputError(f"{path}: 'replay' must hold 'key: value' lines.")
        values |= section
        settings = parse(ReplaySettings, values, f"{path}: replay")
    return settings


def _values(path: Path, task: str) -> dict[str, Any]:
    values = read_yaml(path)
    sections = values.pop("tasks", {})
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise InputError(f"{path}: 'tasks' must give each task its 'key: value' lines.")
    for name in sections.keys() - set(TASK_NAMES):
        raise InputError(f"{path}: there is no task '{name}'. {suggestion(name, TASK_NAMES)}")
    if task not in TASK_NAMES and load_task(task).robot.takes_positions:
        task = STANDIN_TASK  # a user's own task starts from the settings of its kind
    own = sections.get(task, {})
    if isinstance(values.get("replay"), dict) and isinstance(own.get("replay"), dict):
        own = own | {"replay": values["replay"] | own["replay"]}
    return values | own
