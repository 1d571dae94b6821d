"""Settings from `config/presets` and from the user's own files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arm_core.spaces.hand_view import suits_hand_actions
from arm_core.support.errors import InputError, naming, suggestion
from arm_core.support.lookup import STANDIN_TASK, TASK_NAMES
from arm_core.support.settings_files import parse, read_yaml, refuse_unknown_keys, to_plain
from arm_sim_bridge.gymnasium_tasks import GymnasiumTask
from arm_sim_bridge.tasks.task import Task
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.sight_settings import SightSettings
from trgail_ros.options.preset_files import PRESETS

type AnyTask = Task | GymnasiumTask

SECTIONS = ("tasks", "replay", "sight")
GYMNASIUM = "gymnasium"  # the section under `tasks` for every Gymnasium id
MOST_COPIES = 1024  # of a Gymnasium environment
MAX_STEPS_AT_ONCE = 5_000_000  # in one iteration, which holds about 1 kB for each
SPREAD_PER_METRE = 100  # of a task's tolerance: a close fit is found only with little noise
FRICTION_SHARE = 0.125  # of its weakest joint's torque, is the most that an arm trains with


def load_settings(
    task: AnyTask, presets: Sequence[Path] = (), changes: Mapping[str, Any] | None = None
) -> Settings:
    """The defaults, then each preset, then `changes`."""
    default = PRESETS / "default.yaml"
    values = _values_for(task, default)
    settings = _lay_over({}, values | _defaults_of(task, values), default)
    for path in presets:
        settings = change_settings(settings, task, path)
    if changes:
        settings = _lay_over(to_plain(settings), changes, "variant")
    source = "variant" if changes else (default, *presets)[-1]
    if isinstance(task, GymnasiumTask):
        _check_for_gymnasium(settings, source)
    elif settings.vary:
        task.check_variation(settings.vary)
    if settings.arms * (task.horizon or 0) > MAX_STEPS_AT_ONCE:
        raise InputError(
            f"{source}: {settings.arms:,} arms of {task.horizon:,} steps are more than "
            f"{MAX_STEPS_AT_ONCE:,} steps at once. Give fewer 'arms' in a --preset."
        )
    return settings


def _check_for_gymnasium(settings: Settings, source: object) -> None:
    if settings.vary or settings.actions == "hand":
        key = "vary" if settings.vary else "actions"
        raise InputError(f"{source}: '{key}' is only for our own tasks. Leave it out.")
    if settings.arms > MOST_COPIES:
        cause = "each of the 'arms' is a copy of the Gymnasium environment"
        raise InputError(f"{source}: {cause}. Give at most {MOST_COPIES:,}.")


def change_settings(settings: Settings, task: AnyTask, preset: Path) -> Settings:
    return _lay_over(to_plain(settings), _values_for(task, preset), preset)


def _lay_over(values: dict[str, Any], changes: Mapping[str, Any], source: object) -> Settings:
    merged = values | {key: value for key, value in changes.items() if key not in SECTIONS}
    if isinstance(values.get("vary"), dict) and isinstance(changes.get("vary"), dict):
        merged["vary"] = values["vary"] | changes["vary"]
    return parse(Settings, merged, source)


def _defaults_of(task: AnyTask, values: dict[str, Any]) -> dict[str, Any]:
    """What follows from the task itself, and from its arm, given the default preset's `values`."""
    vary = values.get("vary")
    if vary is None or isinstance(task, GymnasiumTask):
        return {}
    weakest = float(task.robot.max_torques.min())
    most_friction = min(vary["joint_friction"][1], FRICTION_SHARE * weakest)
    vary = vary | {"joint_friction": [0, most_friction]} | dict(task.varied)
    spread = min(values["cloned_spread"], SPREAD_PER_METRE * task.tolerance)
    defaults = {"vary": vary, "cloned_spread": spread}
    return defaults if suits_hand_actions(task.robot) else defaults | {"actions": "joint"}


def load_replay_settings(task: AnyTask, presets: Sequence[Path]) -> ReplaySettings:
    """From the `replay` section of each preset, the first of which must give them all."""
    values: dict[str, Any] = {}
    for path in presets:
        section = _values_for(task, path).get("replay", {})
        if not isinstance(section, dict):
            raise InputError(f"{path}: 'replay' must hold 'key: value' lines.")
        values |= section
        settings = parse(ReplaySettings, values, f"{path}: replay")
    return settings


def load_sight_settings(task: AnyTask, presets: Sequence[Path]) -> SightSettings:
    """From the `sight` section of the last preset that has one."""
    settings = SightSettings()
    for path in presets:
        section = _values_for(task, path).get("sight")
        if section is not None:
            settings = parse(SightSettings, section, f"{path}: sight")
    return settings


def _values_for(task: AnyTask, path: Path) -> dict[str, Any]:
    """A preset's top level, with the task's own section on top."""
    values = read_yaml(path)
    sections = values.pop("tasks", {})
    with naming(path):
        _check_keys(values, sections)
    section_name = task.name
    if isinstance(task, GymnasiumTask):
        section_name = GYMNASIUM
    elif task.name not in TASK_NAMES and task.robot.takes_positions:
        section_name = STANDIN_TASK  # A user's own task starts from the settings of its kind.
    own = sections.get(section_name, {})
    if isinstance(values.get("replay"), dict) and isinstance(own.get("replay"), dict):
        own = own | {"replay": values["replay"] | own["replay"]}
    return values | own


def _check_keys(top_level: dict[str, Any], sections: Any) -> None:
    """Also in the parts that this run does not use."""
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise InputError("'tasks' must give each task its 'key: value' lines.")
    known = (*TASK_NAMES, GYMNASIUM)
    for name in sections:
        if name not in known:
            raise InputError(f"there is no task '{name}'. {suggestion(name, known)}")
    for part in (top_level, *sections.values()):
        shared = {key: value for key, value in part.items() if key not in SECTIONS[1:]}
        refuse_unknown_keys(Settings, shared, SECTIONS)
        refuse_unknown_keys(ReplaySettings, part.get("replay"))
        refuse_unknown_keys(SightSettings, part.get("sight"))
