"""An environment whose success is what a classifier sees."""

from dataclasses import replace

import numpy as np

from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.success.classifier import SuccessClassifier
from arm_core.support.arrays import Array


class WithLearnedSuccess(Wrapper):
    """The inner environment must have the classifier's cameras. Its own success is hidden."""

    def __init__(self, inner: Environment, classifier: SuccessClassifier) -> None:
        super().__init__(inner, inner.layout, inner.lowest, inner.highest)
        self._classifier = classifier

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self._classifier.reset()
        self._inner_observations = self.inner.reset(seed, ready)
        return self._inner_observations

    def step(self, actions: Array) -> Step:
        step = self.inner.step(actions)
        self._inner_observations = step.observations
        success = self._classifier.judge(self.pictures()) & (step.stopped is None)
        return replace(step, success=success, rewards=success.astype(np.float32))

    def without_errors(self, truth: Array) -> Array:
        return self.inner.without_errors(truth)
