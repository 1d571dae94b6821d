"""An environment with cameras, as a learner of plain vectors sees it."""

import time
from dataclasses import replace

import numpy as np

from arm_core.policy.graph_splitting import with_picture_features
from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.support.arrays import Array
from trgail_ros.algorithms.sight import Sight

POLL_SECONDS = 0.01


class WithPictureFeatures(Wrapper):
    """One arm. Its observations end with the encoder's features of the latest pictures."""

    def __init__(self, inner: Environment, sight: Sight) -> None:
        layout = with_picture_features(inner.layout, sight.encoder.width)
        super().__init__(inner, layout, inner.lowest, inner.highest)
        self._sight = sight
        self.episode_pictures: list[Array] = []  # as the encoder has prepared them

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        observations = self.inner.reset(seed, ready)
        while not ready():  # A simulator does not wait, and the encoder may still be learning.
            time.sleep(POLL_SECONDS)
        self.episode_pictures = []
        return self._observe(observations)

    def step(self, actions: Array) -> Step:
        step = self.inner.step(actions)
        return replace(step, observations=self._observe(step.observations))

    def _observe(self, observations: Array) -> Array:
        self._inner_observations = observations
        prepared = self._sight.encoder.prepare(self.inner.pictures()).numpy()
        self.episode_pictures.append(prepared)
        return np.hstack([observations, self._sight.encode(prepared)])
