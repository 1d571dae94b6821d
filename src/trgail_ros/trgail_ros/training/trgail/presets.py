"""Settings from `config/presets` and from the user's own files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arm_core.support.errors import InputError, naming, suggestion
from arm_core.support.lookup import STANDIN_TASK, TASK_NAMES
from arm_core.support.settings_files import parse, read_yaml, refuse_unknown_keys
from arm_sim_bridge.tasks.task import Task
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.options.preset_files import PRESETS

SECTIONS = ("tasks", "replay")
MAX_STEPS_AT_ONCE = 5_000_000  # in one iteration, which holds about 1 kB for each


def load_settings(
    task: Task, presets: Sequence[Path] = (), changes: Mapping[str, Any] | None = None
) -> Settings:
    """The defaults, then each preset, then `changes`."""
    layers: list[tuple[object, Mapping[str, Any]]] = [
        (path, _values_for(task, path)) for path in (PRESETS / "default.yaml", *presets)
    ]
    if changes:
        layers.append(("variant", changes))
    values: dict[str, Any] = {}
    for source, layer in layers:
        values |= layer
        values.pop("replay", None)
        settings = parse(Settings, values, source)  # after each, so that an error names its file
    if settings.arms * task.horizon > MAX_STEPS_AT_ONCE:
        raise InputError(
            f"{source}: {settings.arms:,} arms of {task.horizon:,} steps are more than "
            f"{MAX_STEPS_AT_ONCE:,} steps at once. Give fewer 'arms' in a --preset."
        )
    return settings


def load_replay_settings(task: Task, presets: Sequence[Path]) -> ReplaySettings:
    """From the `replay` section of each preset, the first of which must give them all."""
    values: dict[str, Any] = {}
    for path in presets:
        section = _values_for(task, path).get("replay", {})
        if not isinstance(section, dict):
            raise InputError(f"{path}: 'replay' must hold 'key: value' lines.")
        values |= section
        settings = parse(ReplaySettings, values, f"{path}: replay")
    return settings


def _values_for(task: Task, path: Path) -> dict[str, Any]:
    """A preset's top level, with the task's own section on top."""
    values = read_yaml(path)
    sections = values.pop("tasks", {})
    with naming(path):
        _check_keys(values, sections)
    section_name = task.name
    if task.name not in TASK_NAMES and task.robot.takes_positions:
        section_name = STANDIN_TASK  # A user's own task starts from the settings of its kind.
    own = sections.get(section_name, {})
    if isinstance(values.get("replay"), dict) and isinstance(own.get("replay"), dict):
        own = own | {"replay": values["replay"] | own["replay"]}
    return values | own


def _check_keys(top_level: dict[str, Any], sections: Any) -> None:
    """Also in the parts that this run does not use."""
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise InputError("'tasks' must give each task its 'key: value' lines.")
    for name in sections:
        if name not in TASK_NAMES:
            raise InputError(f"there is no task '{name}'. {suggestion(name, TASK_NAMES)}")
    for part in (top_level, *sections.values()):
        shared = {key: value for key, value in part.items() if key != "replay"}
        refuse_unknown_keys(Settings, shared, SECTIONS)
        refuse_unknown_keys(ReplaySettings, part.get("replay"))
