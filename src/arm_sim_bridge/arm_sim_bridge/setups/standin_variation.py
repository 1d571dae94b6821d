"""How the stand-in's scene and tracker differ from the nominal ones."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from arm_core.rollouts.variation import LIMITS, NOMINAL, Variation
from arm_core.support.errors import InputError, naming
from arm_core.support.settings_files import parse, read_yaml
from arm_core.support.yaml_files import MAX_CONFIG_BYTES

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

ORDINARY_LAB = Variation(
    object_scale=(0.8, 1.2),
    object_mass=(0.5, 3.0),
    friction=(0.8, 1.25),
    joint_friction=(0.0, 1.0),
    gripper_speed=(0.8, 1.25),
    pose_bias=(0.0, 0.01),
    pose_noise=(0.0005, 0.003),
    pose_delay=(0.02, 0.1),
    pose_dropout=(0.0, 0.05),
)
FRICTION_SHARE = 1 / 12  # of the weakest joint's torque, at most

# A worse tracker would seem to jump, to have another clock, or to have stopped.
WORST_TRACKER = {"pose_noise": 0.015, "pose_delay": 0.8, "pose_dropout": 0.5}


def standin_variation(task: "Task | None", file: Path | None) -> Variation:
    """That of the file, or else an ordinary lab. `task` is None if there is no scene."""
    if file is None:
        return ordinary_lab(task) if task else ORDINARY_LAB
    variation = read_variation(file)
    with naming(file):
        for name, most in WORST_TRACKER.items():
            if variation.range_of(name)[1] > most:
                cause = "The guard would stop the arm for such a tracker"
                raise InputError(f"{name} is over {most:g}. {cause}. Give less.")
        if task:
            task.check_variation(variation)
    return variation


def ordinary_lab(task: "Task") -> Variation:
    """Within what the task says may vary. The goal stays where it is."""
    most_friction = FRICTION_SHARE * float(task.robot.max_torques.min())
    allowed = {"object_scale": 1.0, "joint_friction": (0, most_friction), **task.varied}
    narrowed: dict[str, Any] = {}
    for name in allowed.keys() & LIMITS.keys() - {"goal_offset"}:
        bounds = np.min(allowed[name]), np.max(allowed[name])
        narrowed[name] = tuple(np.clip(ORDINARY_LAB.range_of(name), *bounds).tolist())
    return replace(ORDINARY_LAB, **narrowed)


def read_variation(file: Path) -> Variation:
    """A file of nothing but blanks and comments gives the nominal scene."""
    is_small = file.is_file() and file.stat().st_size <= MAX_CONFIG_BYTES
    if is_small and not re.sub("#.*", "", file.read_text("utf-8-sig", "replace")).strip():
        return NOMINAL
    return parse(Variation, read_yaml(file), file)
