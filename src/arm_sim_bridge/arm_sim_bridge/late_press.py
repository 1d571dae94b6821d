"""A simulated person who reports success with one late press, in place of the level."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from arm_core.arrays import Array
from arm_sim_bridge.envs import ArmVectorEnv, Info

LATEST_SECONDS = 1.0


class LatePress(VectorWrapper):
    """For one arm. The press comes once success has lasted up to a second, and ends the episode."""

    def __init__(self, env: ArmVectorEnv) -> None:
        super().__init__(env)
        self._latest = round(LATEST_SECONDS * env.task.rate)
        self._lateness = self._achieved_for = 0

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        start = self.env.reset(seed=seed, options=options)
        self._lateness = int(self.env.np_random.integers(self._latest + 1))
        self._achieved_for = 0
        return start

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        observations, _, terminated, truncated, info = self.env.step(actions)
        self._achieved_for = (self._achieved_for + 1) * bool(info["is_success"][0])
        # At the episode's end the arm stands still, and the press is waited for.
        due = self._achieved_for > (0 if truncated[0] else self._lateness)
        pressed: Array = np.array([due])
        return observations, 1.0 * pressed, terminated, truncated | pressed, {"is_success": pressed}
