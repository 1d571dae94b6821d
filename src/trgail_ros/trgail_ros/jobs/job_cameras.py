"""Which cameras the nodes of a job watch."""

from collections.abc import Sequence
from pathlib import Path

from arm_core.success.classifier import load_classifier
from arm_core.support.errors import InputError, printable, suggestion
from arm_sim_bridge.safety.camera_watch import CameraSizes, Size, describe_size, sizes_of
from arm_sim_bridge.setups.setup import ArmSetup, Place


def job_cameras(setup: ArmSetup, names: Sequence[str], success: Path | None) -> CameraSizes:
    """Those that are named, the layout's and the classifier's. The arm must have them all."""
    sizes: dict[str, Size | None] = dict.fromkeys(names)
    sizes.update(sizes_of(setup.layout.cameras))
    if success:
        for name, size in sizes_of(load_classifier(success).cameras).items():
            other = sizes.get(name)
            if other and other != size:
                cause = f"takes {describe_size(size)} pixels from the camera {printable(name)}"
                remedy = "Learn both from the same demos."
                raise InputError(
                    f"{success}: {cause}, and the policy {describe_size(other)}. {remedy}"
                )
            sizes[name] = size
    if setup.place == Place.HARDWARE:
        _check_profile(setup, list(sizes))
    elif setup.task:
        setup.task.check_cameras(list(sizes))
    elif sizes:
        raise InputError("Only a task has simulated cameras. Name one with --task.")
    return sizes


def _check_profile(setup: ArmSetup, names: Sequence[str]) -> None:
    listed = setup.robot.cameras
    for name in names:
        if name not in listed:
            remedy = "Give its topic under 'cameras', in a profile that extends this one."
            if listed:
                remedy = f"{suggestion(name, listed)} Or add it under 'cameras'."
            raise InputError(f"{setup.robot_path}: has no camera '{printable(name)}'. {remedy}")
