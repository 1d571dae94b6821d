"""What a tracker and a gripper report of the truth: late, noisy, biased and with gaps."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.robot import rotations
from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.rollouts.variation import Variation, random_directions
from arm_core.spaces.layout import GRIPPER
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
        noise = self._noise * self._rng.standard_normal((len(seen), 6))
        seen[:, :3] += self._bias + noise[:, :3]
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


def gripper_bias(variation: Variation, rng: np.random.Generator, arms: int) -> Array:
    """(arms, 1), to be added to the closure."""
    return (variation.draw("gripper_bias", rng, arms) * rng.choice([-1, 1], arms))[:, None]


class WithTrackerErrors(Wrapper):
    """The arms behind it still judge success on the true state."""

    def __init__(self, inner: Environment, variation: Variation, tracked: Sequence[str]) -> None:
        super().__init__(inner, inner.layout, inner.lowest, inner.highest)
        self._variation = variation
        self._tracked = tracked
        self._trackers: dict[str, Tracker] = {}
        self._gripper_bias = np.zeros((inner.arms, 1))

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        observations = self._inner.reset(seed, ready)
        (rng,) = np.random.default_rng(seed).spawn(1)
        fields = self.layout.split(observations)
        assert self.layout.rate
        self._trackers = {
            name: Tracker(self._variation, rng, fields[name], self.layout.rate)
            for name in self._tracked
        }
        self._gripper_bias = gripper_bias(self._variation, rng, self.arms)
        return self._measured(observations)

    def step(self, actions: Array) -> Step:
        step = self._inner.step(actions)
        return replace(step, observations=self._measured(step.observations))

    def _measured(self, observations: Array) -> Array:
        self._inner_observations = observations
        fields = self.layout.split(observations)
        for name, tracker in self._trackers.items():
            fields[name] = tracker.report(fields[name])
        if GRIPPER in fields:
            fields[GRIPPER] = (fields[GRIPPER] + self._gripper_bias).clip(0, 1)
        return self.layout.join(fields)
