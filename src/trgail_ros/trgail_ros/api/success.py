"""`trgail success` as a function."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arm_core.success.classifier import HeldOut, SuccessClassifier
from arm_core.support.atomic_files import creating, refuse_existing
from arm_core.support.errors import InputError, naming
from trgail_ros.api.keywords import checked_options
from trgail_ros.options import Success
from trgail_ros.training.demo_loading import load_demos, setup_of


@dataclass(frozen=True)
class SuccessResult:
    classifier: Path
    cameras: tuple[str, ...]
    held_out: HeldOut


def learn_success(demos: str | os.PathLike[str], **options: Any) -> SuccessResult:
    """Learn to tell success from pictures, and write the classifier's file.

    The keywords are the options of `trgail success`, as in
    `learn_success("bags/mine", cameras=["front"], out="success.onnx")`.
    What is wrong raises `TrgailError`.
    """
    checked = checked_options(Success, {"demos": demos, **options})
    out = checked.out or Path(f"{checked.demos.absolute().stem}-success.onnx")
    refuse_existing(out)
    loaded = load_demos(checked, setup_of(checked))
    loaded.print_notes()
    episodes = loaded.episodes
    cameras = episodes[0].layout.cameras
    if not cameras:
        remedy = "Name its cameras with --cameras, or record with `trgail teleop --cameras`."
        raise InputError(f"{checked.demos}: gives no pictures. {remedy}")

    from arm_core.success.fitting import fit_classifier  # Importing torch takes seconds.

    with creating(out) as scratch:
        with naming(checked.demos):
            content = fit_classifier(
                episodes, cameras, checked.seed, checked.steps, scratch_folder=scratch.parent
            )
        scratch.write_bytes(content)
    names = tuple(camera.name for camera in cameras)
    return SuccessResult(out, names, SuccessClassifier(content).held_out)
