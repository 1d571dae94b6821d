"""Read a profile's YAML file, and those that it extends."""

import codecs
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.robot.table_clearance import start_pose_problem
from arm_core.support.errors import InputError
from arm_core.support.lookup import profile_path, user_path
from arm_core.support.settings_files import parse, read_yaml


def load_robot(name: str) -> RobotProfile:
    """A shipped profile's name, or the path of a file."""
    path = profile_path(name)
    robot = parse(RobotProfile, _read(path, ()), path, also=["extends"])
    if robot.workspace:
        hand = Kinematics(robot).hand(robot.start)
        box = robot.workspace
        if not (np.less(box.lowest, hand) & np.less(hand, box.highest)).all():
            where = f"outside the workspace, at {hand.round(3).tolist()}"
            raise InputError(f"{path}: start_pose puts the hand {where}. Correct either.")
    problem = start_pose_problem(robot)
    if problem:
        raise InputError(f"{path}: {problem}.")
    return robot


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """The file's content, laid over its parent's. `children` are the files that led to it."""
    if path.resolve() in children:
        raise InputError(f"{path}: extends itself. Name another profile in 'extends'.")
    _refuse_urdf(path)
    content = read_yaml(path)
    _anchor_meshes(content, path.resolve().parent)
    parent = content.pop("extends", None)
    if parent is None:
        return content
    inherited = _read(profile_path(str(parent), path.parent), (*children, path.resolve()))
    return _merge(inherited, content)


def _refuse_urdf(path: Path) -> None:
    with suppress(OSError), path.open("rb") as file:
        is_xml = file.read(1000).lstrip(codecs.BOM_UTF8).lstrip().startswith((b"<?", b"<!", b"<r"))
        if is_xml or path.suffix.lower() in (".urdf", ".xacro"):
            command = shlex.join(["trgail", "profile", str(path), "--out", "arm.yaml"])
            remedy = f"Make one with `{command}`, and give that."
            raise InputError(f"{path}: is a URDF or a xacro, not a profile. {remedy}")


def _anchor_meshes(content: Any, folder: Path) -> None:
    """Make each mesh's `file` absolute. A child profile may lie in another folder."""
    # `parse` explains whatever has the wrong form.
    with suppress(AttributeError, KeyError, TypeError):
        for joint in content["joints"]:
            for mesh in joint.get("link", {}).get("meshes", ()):
                if "file" in mesh:
                    mesh["file"] = str(folder / user_path(mesh["file"]))


def _merge(old: Any, new: Any) -> Any:
    """Mappings merge by key, and lists of one length, such as the joints, by place."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merge(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(_merge, old, new))
    return new
