"""Any arm's environment, for a learner with hand actions."""

from dataclasses import replace

import numpy as np

from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.spaces.hand_view import HandView
from arm_core.support.arrays import Array


class WithHandActions(Wrapper):
    def __init__(self, inner: Environment, view: HandView) -> None:
        super().__init__(inner, view.layout, view.lowest, view.highest)
        self._view = view

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self._view.reset()
        self._inner_observations = self.inner.reset(seed, ready)
        return self._view.observe(self._inner_observations)

    def step(self, actions: Array) -> Step:
        arm_actions = self._view.arm_actions(np.asarray(actions), self._inner_observations)
        step = self.inner.step(arm_actions)
        if step.taken_actions is not None:
            taken = self._view.hand_actions(step.taken_actions, self._inner_observations)
            step = replace(step, taken_actions=taken.clip(self.lowest, self.highest))
        self._inner_observations = step.observations
        return replace(step, observations=self._view.observe(step.observations))

    def without_errors(self, truth: Array) -> Array:
        return self._view.observe_episode(truth)
