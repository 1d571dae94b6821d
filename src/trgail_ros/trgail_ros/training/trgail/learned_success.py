"""A run whose success is what a classifier sees. No reward then comes from the true state."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.datasets.picture_views import in_blocks
from arm_core.success.classifier import SuccessClassifier
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.setup import ArmSetup, Setup


def with_cameras_for(classifier: SuccessClassifier, setup: Setup) -> ArmSetup:
    """The set-up's own cameras, and the classifier's."""
    if not isinstance(setup, ArmSetup):
        raise InputError(f"{setup.task_name}: gives no pictures. Leave out --success.")
    cameras = {camera.name: camera for camera in setup.layout.cameras}
    for camera in classifier.cameras:
        if cameras.setdefault(camera.name, camera) != camera:
            cause = f"takes pictures of shape {camera.shape} from '{camera.name}'"
            raise InputError(f"The classifier {cause}. Learn it from these demos.")
    return setup.with_layout(setup.layout.with_cameras(cameras.values()))


def judged_by(classifier: SuccessClassifier, demos: Sequence[Episode]) -> list[Episode]:
    """Their outcomes stay. Without the classifier's pictures, their steps' success is unknown."""
    can_judge = set(classifier.cameras) <= set(demos[0].layout.cameras)
    return [
        replace(demo, success=_success_of(classifier, demo) if can_judge else None, rewards=None)
        for demo in demos
    ]


def _success_of(classifier: SuccessClassifier, demo: Episode) -> Array:
    names = [camera.name for camera in classifier.cameras]
    streams = [chain.from_iterable(in_blocks(demo.images[name])) for name in names]
    classifier.reset()
    seen = [
        classifier.judge(dict(zip(names, pictures, strict=True)))[0]
        for pictures in zip(*streams, strict=True)
    ]
    return np.array([*seen[1:], seen[-1]])  # A step's success shows in the next picture.
