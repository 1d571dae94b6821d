"""A task's arms, simulated in this process."""

from collections.abc import Sequence

import numpy as np

from arm_core.rollouts.environment import Environment, Ready, Step, always_ready
from arm_core.rollouts.variation import Variation
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.cameras import SimulatedCameras
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import Fields, Task


class SimulatedArms(Environment):
    """The reward is the task's shaped one. Episodes end only at the task's horizon."""

    def __init__(
        self,
        task: Task,
        arms: int = 1,
        threads: int = 0,
        variation: Variation | None = None,
        cameras: Sequence[Field] = (),
    ) -> None:
        layout = task.layout.with_cameras(cameras)
        super().__init__(layout, arms, task.interface.lowest, task.interface.highest)
        self.task = task
        self.simulator = Simulator(task, arms, threads, variation=variation)
        self._cameras = SimulatedCameras(self.simulator, cameras, variation) if cameras else None
        self._pictures: dict[str, Array] = {}
        self._steps = 0
        self._fields: Fields = {}
        self._reward_memory: Fields = {}

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        return self.reset_from(np.random.default_rng(seed))

    def reset_from(self, rng: np.random.Generator) -> Array:
        if self._cameras:
            # The scene's draws stay as they are without cameras. A tracker takes the first child.
            self._cameras.draw_looks(rng.spawn(2)[1])
        return self._begin(self.simulator.reset(rng))

    def reset_to(self, observations: Array) -> Array:
        """Start from recorded observations, one for all arms or one for each."""
        return self._begin(self.simulator.reset_to(observations))

    def step(self, actions: Array) -> Step:
        observations = self.simulator.step(actions)
        applied = np.clip(actions, self.lowest, self.highest)
        # As in Gym, the reward judges the state in which the action was taken.
        rewards = self.task.shaped_reward(self._fields, applied, self._reward_memory)
        self._fields = self.layout.split(observations.copy())
        self._steps += 1
        self._pictures = {}
        success = self.task.success(self._fields)
        return Step(observations, rewards, success, ended=self._steps >= self.task.horizon)

    def pictures(self) -> dict[str, Array]:
        if self._cameras and not self._pictures:
            self._pictures = self._cameras.draw(self._cameras.snapshot())
        return self._pictures

    def close(self) -> None:
        if self._cameras:
            self._cameras.close()

    def _begin(self, observations: Array) -> Array:
        self._pictures = {}
        self._steps = 0
        self._fields = self.layout.split(observations.copy())
        self._reward_memory = {}
        return observations
