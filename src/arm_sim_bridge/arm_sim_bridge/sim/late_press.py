"""A simulated person, who reports success with one late press of a button."""

from collections.abc import Sequence

import numpy as np

from arm_core.rollouts.environment import Step
from arm_core.rollouts.variation import Variation
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.environment import SimulatedArms
from arm_sim_bridge.tasks.task import Task

LONGEST_DELAY_SECONDS = 1.0


class ArmWithLatePress(SimulatedArms):
    """One arm. The press comes once success has lasted for up to a second, and ends the episode."""

    def __init__(
        self, task: Task, variation: Variation | None = None, cameras: Sequence[Field] = ()
    ) -> None:
        super().__init__(task, variation=variation, cameras=cameras)
        self._delay_steps = 0
        self._achieved_steps = 0

    def reset_from(self, rng: np.random.Generator) -> Array:
        observations = super().reset_from(rng)
        longest_delay = round(LONGEST_DELAY_SECONDS * self.task.rate)
        self._delay_steps = int(rng.integers(longest_delay + 1))
        self._achieved_steps = 0
        return observations

    def step(self, actions: Array) -> Step:
        step = super().step(actions)
        self._achieved_steps = self._achieved_steps + 1 if step.success[0] else 0
        # At the episode's end the arm stands still, and the press is waited for.
        pressed = self._achieved_steps > (0 if step.ended else self._delay_steps)
        success = np.array([pressed])
        return Step(step.observations, success.astype(float), success, step.ended or pressed)
