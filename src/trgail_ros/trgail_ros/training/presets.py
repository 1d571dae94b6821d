"""Settings from `config/presets` and from the user's own files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arm_core.support.errors import InputError, naming, suggestion
from arm_core.support.lookup import STANDIN_TASK, TASK_NAMES
from arm_core.support.settings_files import parse, read_yaml, refuse_unknown_keys
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.options.preset_files import PRESETS

SECTIONS = "tasks", "replay"
MAX_STEPS_AT_ONCE = 5_000_000  # in one iteration, which holds about 1 kB for each


def load_settings(
    task: str, presets: Sequence[Path] = (), changes: Mapping[str, Any] | None = None
) -> Settings:
    """The defaults, then each preset, then `changes`."""
    values: dict[str, Any] = {}
    for path in (PRESETS / "default.yaml", *presets):
        values |= _values(path, task)
        values.pop("replay", None)
        settings = parse(Settings, values, path)
    source = "variant" if changes else path
    settings = parse(Settings, values | dict(changes), source) if changes else settings
    if settings.arms * (horizon := load_task(task).horizon) > MAX_STEPS_AT_ONCE:
        raise InputError(
            f"{source}: {settings.arms:,} arms of {horizon:,} steps are more than "
            f"{MAX_STEPS_AT_ONCE:,} steps at once. Give fewer 'arms' in a --preset."
        )
    return settings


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
    with naming(path):  # also in the parts that this run does not use
        for part in (values, *sections.values()):
            refuse_unknown_keys(Settings, {k: part[k] for k in part if k != "replay"}, SECTIONS)
            refuse_unknown_keys(ReplaySettings, part.get("replay"))
    if task not in TASK_NAMES and load_task(task).robot.takes_positions:
        task = STANDIN_TASK  # a user's own task starts from the settings of its kind
    own = sections.get(task, {})
    if isinstance(values.get("replay"), dict) and isinstance(own.get("replay"), dict):
        own = own | {"replay": values["replay"] | own["replay"]}
    return values | own
