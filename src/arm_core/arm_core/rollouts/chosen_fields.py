"""Any environment, with only some of its fields."""

from dataclasses import replace

from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array


class WithChosenFields(Wrapper):
    """What `layout` lacks is hidden, as an object's pose is where no tracker gives it."""

    def __init__(self, inner: Environment, layout: Layout) -> None:
        super().__init__(inner, layout, inner.lowest, inner.highest)

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        return self._observe(self.inner.reset(seed, ready))

    def step(self, actions: Array) -> Step:
        step = self.inner.step(actions)
        return replace(step, observations=self._observe(step.observations))

    def _observe(self, observations: Array) -> Array:
        self._inner_observations = observations
        return self.layout.join(self.inner.layout.split(observations))
