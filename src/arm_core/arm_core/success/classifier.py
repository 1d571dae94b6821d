"""The classifier's file: loading it, and judging with it. This never imports torch."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arm_core.policy.policy_file import open_model, picture_inputs
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import user_path

FORMAT_VERSION = 1
VERSION_KEY = "trgail_success_format_version"
OUTPUT = "success"
THRESHOLD = 0.5


@dataclass(frozen=True)
class HeldOut:
    """How takes were judged by a network that had not learned from them."""

    takes: int
    false_successes: int  # takes that it called a success before they were one, or that failed
    failed_takes: int
    failed_takes_passed: int  # those of them that are among the false successes
    missed_successes: int  # successful takes whose end it did not call a success

    @property
    def false_success_rate(self) -> float:
        return self.false_successes / self.takes


class SuccessClassifier:
    def __init__(self, model: Path | bytes) -> None:
        self._session = open_model(model)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if VERSION_KEY not in metadata:
            raise InputError("not a classifier of success. Give one that `trgail success` wrote.")
        try:
            if int(metadata[VERSION_KEY]) > FORMAT_VERSION:
                raise InputError("was written by a newer trgail. Upgrade trgail to load it.")
            layout = Layout.from_json(metadata["layout"])
            self.streak = int(metadata["streak"])  # steps in a row that must look like success
            self.task: str | None = metadata["task"] or None
            self.held_out = HeldOut(**json.loads(metadata["held_out"]))
        except InputError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise InputError("has damaged metadata. Copy or learn it again.") from error
        self.cameras = layout.cameras
        self.rate = layout.rate  # Hz, of the takes' steps, if they said
        self._steps_in_a_row: Array | int = 0

    def probability(self, pictures: Mapping[str, Array]) -> Array:
        """(arms,), from each camera's uint8 RGB (arms, height, width, 3)."""
        shapes = {camera.name: camera.shape for camera in self.cameras}
        first = np.asarray(pictures.get(self.cameras[0].name))
        arms = len(first) if first.ndim == 4 else 1
        inputs = picture_inputs(shapes, pictures, arms, "classifier")
        (probabilities,) = self._session.run([OUTPUT], inputs)
        return probabilities[:, 0]

    def judge(self, pictures: Mapping[str, Array]) -> Array:
        """(arms,) bool. Call once in each step of an episode."""
        looks_achieved = self.probability(pictures) > THRESHOLD
        self._steps_in_a_row = (self._steps_in_a_row + 1) * looks_achieved
        return np.asarray(self._steps_in_a_row >= self.streak)

    def reset(self) -> None:
        """Call at the start of each episode."""
        self._steps_in_a_row = 0


def load_classifier(path: str | os.PathLike[str]) -> SuccessClassifier:
    path = user_path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give one that `trgail success` wrote.")
    with naming(path):
        return SuccessClassifier(path)
