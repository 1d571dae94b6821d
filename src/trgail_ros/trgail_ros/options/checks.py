"""Refuse wrong options at once, before any library is loaded."""

import re
from dataclasses import fields
from pathlib import Path

from arm_core.support.errors import InputError
from arm_core.support.lookup import STANDIN, is_gymnasium_id, profile_path, task_file, user_path
from trgail_ros.jobs.nodes import NAME
from trgail_ros.options.commands import DemoOptions, Eval, Expert, Options, Sim, Train, flag
from trgail_ros.options.preset_files import preset_path

RANGES = {
    "seed": (0, 2**63 - 1),
    "steps": (0, 10**11),
    "alpha": (0, 1),
    "split": (0.2, 3600),
    "speed": (0.1, 4),
    "port": (0, 65_535),
    "skill": (0, 1),
    "episodes": (1, 1_000_000),
    "demo_count": (1, 1_000_000),
    "workers": (1, 1024),
    "beta": (-1000, 1000),
}
MAX_RECORDED_DEMOS = 20_000  # about 1 GB
NO_TOPICS = "With --no-ros there are no topics"
# The second of each pair is the one to leave out.
CONFLICTS = {
    **{("no_ros", name): NO_TOPICS for name in ("success_topic", "namespace", "page", "remote")},
    ("robot", "no_ros"): "--robot is reached over topics",
    ("robot", "speed"): "Only the plain simulator can be slowed",
    ("robot", "joints"): "With --robot, the profile gives the joints",
    ("task", "joints"): "With --task, the profile gives the joints",
    ("split", "cuts"): "--split divides the bag already",
    ("no_beta", "beta"): "With --no-beta there is no β to give",
    ("policy", "steps"): "With --policy nothing is trained",
}


def check_options(options: Options) -> None:
    """This also expands `~`, which a shell leaves in `demos:=~/x`."""
    given = {}
    for field in fields(options):
        if isinstance(value := getattr(options, field.name), Path):
            setattr(options, field.name, value := user_path(value))
        if not (value is None or value is False or value == ()):
            given[field.name] = value
    for name in given.keys() & RANGES:
        low, high = RANGES[name]
        if not low <= given[name] <= high:
            raise InputError(f"{flag(name)} is {given[name]}. Use {low} to {high:,}.")
    for (kept, other), why in CONFLICTS.items():
        if kept in given and other in given:
            raise InputError(f"{why}. Leave out {flag(other)}.")
    _check_particulars(options)
    for name, value in given.items():
        if isinstance(value, Path) and name != "out" and not value.exists():
            raise InputError(f"{value}: no such file. Check the path.")
    if "task" in given and not (
        is_gymnasium_id(given["task"]) and isinstance(options, DemoOptions | Eval | Expert)
    ):
        task_file(given["task"])
    if given.get("robot", STANDIN) != STANDIN:
        profile_path(given["robot"])


def _check_particulars(options: Options) -> None:
    match options:
        case Train(preset=preset, success_topic=topic):
            if preset is not None:
                preset_path(preset)
            if topic is not None and not re.fullmatch(f"/?{NAME}(/{NAME})?", topic, re.ASCII):
                remedy = "Give a name such as 'judge/success'."
                raise InputError(f"--success-topic is '{topic}'. {remedy}")
        case Sim(remote=True, namespace=None):
            raise InputError("--remote needs the --namespace that `train --remote` prints.")
        case Eval(robot=None, namespace=str()):
            raise InputError("Without --robot there are no topics. Leave out --namespace.")
        case Expert(episodes=count) if count > MAX_RECORDED_DEMOS:
            raise InputError(f"--episodes is {count}. Record at most {MAX_RECORDED_DEMOS:,}.")
