"""What a tracker and a gripper report of the truth: late, noisy, biased and with gaps."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from arm_core.robot import rotations
from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.rollouts.variation import Variation, random_directions
from arm_core.spaces.layout import GRIPPER, Layout
from arm_core.support.arrays import Array

# A tracker that places a marker 1 cm wrong also turns it by about 0.05 rad.
RADIANS_PER_METRE = 5.0


class Tracker:
    """Of one pose on many arms, for one episode. Poses are (arms, 3) or (arms, 7)."""

    def __init__(
        self, variation: Variation, rng: np.random.Generator, first: Array, rate: float
    ) -> None:
        """`rate` is how often `report` is called, in Hz."""
        arms = len(first)
        self._rng = rng
        bias = variation.draw("pose_bias", rng, arms)[:, None]
        self._bias = bias * random_directions(rng, arms)
        self._turn_bias = RADIANS_PER_METRE * bias * random_directions(rng, arms)
        self._noise = variation.draw("pose_noise", rng, arms)[:, None]
        self._dropout = variation.draw("pose_dropout", rng, arms)
        self._delay = variation.draw("pose_delay", rng, arms) * rate  # in reports
        remembered = int(self._delay.max()) + 2
        self._past = deque([first.copy()] * remembered, remembered)  # the newest first
        self._last_report: Array | None = None

    def report(self, true: Array) -> Array:
        self._past.appendleft(true.copy())
        seen = self._delayed()
        noise: Array = self._noise * self._rng.standard_normal((len(seen), 6))
        shift: Array = self._bias + noise[:, :3]
        seen[:, :3] += shift
        if seen.shape[1] > 3:
            error = rotations.from_vector(self._turn_bias + RADIANS_PER_METRE * noise[:, 3:])
            seen[:, 3:] = rotations.multiply(error, seen[:, 3:])
        if self._last_report is not None:
            is_lost = self._rng.random(len(seen)) < self._dropout
            seen[is_lost] = self._last_report[is_lost]
        self._last_report = seen
        return seen

    def _delayed(self) -> Array:
        """Positions lie between the two reports round that moment. Orientations are the newer."""
        past = np.array(self._past)
        arms = np.arange(past.shape[1])
        whole = self._delay.astype(int)
        seen = past[whole, arms]
        older = past[whole + 1, arms]
        seen[:, :3] += (self._delay - whole)[:, None] * (older[:, :3] - seen[:, :3])
        return seen


class MeasurementErrors:
    """Of the `tracked` poses and of any gripper, on many arms for one episode."""

    def __init__(
        self,
        layout: Layout,
        tracked: Sequence[str],
        variation: Variation,
        rng: np.random.Generator,
        first_observations: Array,
    ) -> None:
        assert layout.rate
        arms = len(first_observations)
        fields = layout.split(first_observations)
        self._layout = layout
        self._trackers = {
            name: Tracker(variation, rng, fields[name], layout.rate) for name in tracked
        }
        self._gripper_bias = variation.draw("gripper_bias", rng, arms) * rng.choice([-1, 1], arms)

    def measure(self, observations: Array) -> Array:
        """Call it for each step in turn, with the true observations (arms, obs_dim)."""
        fields = self._layout.split(observations)
        for name, tracker in self._trackers.items():
            fields[name] = tracker.report(fields[name])
        if GRIPPER in fields:
            closure = fields[GRIPPER] + self._gripper_bias[:, None]
            fields[GRIPPER] = closure.clip(0, 1)
        return self._layout.join(fields)


class WithTrackerErrors(Wrapper):
    """The arms behind it still judge success on the true state."""

    def __init__(self, inner: Environment, variation: Variation, tracked: Sequence[str]) -> None:
        super().__init__(inner, inner.layout, inner.lowest, inner.highest)
        self._new_errors = partial(MeasurementErrors, inner.layout, tracked, variation)

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self._inner_observations = self.inner.reset(seed, ready)
        (rng,) = np.random.default_rng(seed).spawn(1)
        self._errors = self._new_errors(rng, self._inner_observations)
        return self._errors.measure(self._inner_observations)

    def step(self, actions: Array) -> Step:
        step = self.inner.step(actions)
        self._inner_observations = step.observations
        return replace(step, observations=self._errors.measure(step.observations))
