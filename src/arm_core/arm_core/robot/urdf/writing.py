"""Write an imported arm as a profile that a person can read and edit."""

import dataclasses
import json
import os
import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from arm_core.robot.profile import Joint
from arm_core.robot.profile_files import load_robot
from arm_core.robot.urdf.importing import ImportedArm
from arm_core.support.atomic_files import creating
from arm_core.support.errors import printable

WIDTH = 110


def write_profile(arm: ImportedArm, path: Path) -> None:
    """Refuses a `path` that exists."""
    with creating(path) as scratch:
        scratch.write_text(_text(arm, path.parent.resolve()), "utf-8")
        load_robot(str(scratch))


def to_fill_in(arm: ImportedArm) -> str:
    keys = "namespace, state_topic, state_rate and command_topic"
    if arm.robot.gripper:
        keys += ", and the gripper's action and action_type"
    return f"To drive the real arm, fill in the driver's {keys}. Then set hardware: true."


def _text(arm: ImportedArm, folder: Path) -> str:
    robot = arm.robot
    lines = _comment(f"Made by `trgail profile` from {arm.source.name}.")
    for heading, notes in (("Found:", arm.findings), ("Guessed:", arm.guesses)):
        lines += _comment(heading)
        lines += [line for note in notes for line in _comment(note, bullet="- ")]
    lines += [
        "",
        *_comment(to_fill_in(arm)),
        "hardware: false",
        f"namespace: {robot.namespace}  # fill in",
        f"state_topic: {robot.state_topic}  # fill in",
        f"state_rate: {_flow(robot.state_rate)}  # fill in, in Hz",
        f"command_topic: {robot.command_topic}  # fill in",
        "# If the driver publishes external forces, the guard can stop at a limit:",
        "# contact: {topic: force_torque_sensor_broadcaster/wrench, max_force: 40}",
        "",
        f"base_frame: {_flow(robot.base_frame)}",
        f"start_pose: {_flow(robot.start_pose)}",
        f"tool: {_flow(robot.tool)}  # in the last joint's frame",
        f"workspace: {_flow(robot.workspace)}",
    ]
    if robot.table:
        lines.append(f"table: {_flow(robot.table)}")
    if robot.gripper:
        gripper = robot.gripper
        lines += [
            "",
            "gripper:",
            f"  action: {gripper.action}  # fill in",
            "  # action_type: ParallelGripperCommand  # fill in, if it is no GripperCommand",
            f"  joint: {_flow(gripper.joint)}",
            f"  open: {_flow(gripper.open)}",
            f"  closed: {_flow(gripper.closed)}",
            f"  effort: {_flow(gripper.effort)}  # N. Leave it out if the driver ignores it.",
            "  fingers:  # for the simulator, in m, m/s, N and kg",
            f"    opening: {_flow(gripper.fingers.opening)}",
            *_block(gripper.fingers, indent=4, without="opening"),
        ]
    lines += ["", "joints:  # in m, rad, rad/s, Nm and kg. The armatures are estimates."]
    for joint in robot.joints:
        lines += _joint_lines(joint, folder)
    return "\n".join(lines) + "\n"


def _joint_lines(joint: Joint, folder: Path) -> list[str]:
    lines = _block(joint, indent=4, without="link")
    lines[0] = "  - " + lines[0].lstrip()
    lines += ["    link:", *_block(joint.link, indent=6, without="meshes")]
    if joint.link.meshes:
        lines.append("      meshes:")
    for mesh in joint.link.meshes:
        relative = dataclasses.replace(mesh, file=os.path.relpath(mesh.file, folder))
        lines.append(f"        - {_flow(relative)}")
    return lines


def _comment(text: str, bullet: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=f"# {bullet}",
        subsequent_indent="# " + " " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _block(settings: Any, indent: int, without: str) -> list[str]:
    values = _values(settings)
    return [f"{' ' * indent}{key}: {_flow(values[key])}" for key in values if key != without]


def _values(settings: Any) -> dict[str, Any]:
    """A dataclass's, but for those that say nothing: zeros, ones and words that are the default."""
    values = {}
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        says_nothing = not value or value in ((0, 0, 0), (1, 1, 1), (0, 0, 1), "link")
        if not (says_nothing and value == field.default):
            values[field.name] = value
    return values


def _flow(value: Any) -> str:
    """As YAML on one line."""
    if dataclasses.is_dataclass(value):
        return (
            "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in _values(value).items()) + "}"
        )
    if isinstance(value, tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str):
        is_plain = (
            re.fullmatch(r"([A-Za-z_]|\.*/)[\w./-]*", value) and yaml.safe_load(value) == value
        )
        return value if is_plain else json.dumps(value)
    if isinstance(value, bool):
        return json.dumps(value)
    return np.format_float_positional(float(value), trim="-")
