"""The tasks as Gymnasium environments that run in this process."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from arm_core.arrays import Array
from arm_core.errors import InputError
from arm_sim_bridge.simulator import Simulator
from arm_sim_bridge.tasks import load_task
from arm_sim_bridge.tasks.task import Fields

Info = dict[str, Any]


class TaskVectorEnv(VectorEnv[Array, Array, Array]):
    """The spaces and the fixed horizon of many arms that all reset together."""

    def __init__(self, task: str, num_envs: int) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.DISABLED, "render_modes": []}
        self.task, self.num_envs = load_task(task), num_envs
        self.single_observation_space = Box(-np.inf, np.inf, (self.task.layout.obs_dim,))
        self.single_action_space = Box(self.task.contract.lowest, self.task.contract.highest)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._steps = 0

    def _finish_step(
        self, observations: Array, rewards: Array, success: Array
    ) -> tuple[Array, Array, Array, Array, Info]:
        self._steps += 1
        terminated = np.zeros(self.num_envs, bool)
        truncated = terminated | (self._steps >= self.task.horizon)
        info = {"is_success": success, "_is_success": ~terminated}
        return observations, rewards, terminated, truncated, info


class ArmVectorEnv(TaskVectorEnv):
    """Actions are in the layout's units, and the reward is the task's shaped one."""

    def __init__(self, task: str, num_envs: int = 1, threads: int = 0) -> None:
        super().__init__(task, num_envs)
        self.simulator = Simulator(self.task, num_envs, threads)
        self._fields: Fields = {}
        self._reward_memory: Fields = {}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        options = options or {}
        if not np.all(options.get("reset_mask", True)):
            raise InputError("All arms reset together. Leave out 'reset_mask'.")
        if "observation" in options:
            observations = self.simulator.reset_to(options["observation"])
        else:
            observations = self.simulator.reset(self.np_random)
        self._steps, self._reward_memory = 0, {}
        self._fields = self.task.layout.split(observations.copy())
        return observations, {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        observations = self.simulator.step(actions)
        actions = np.clip(actions, self.task.contract.lowest, self.task.contract.highest)
        # As in Gym, the reward judges the state in which the action was taken.
        rewards = self.task.shaped_reward(self._fields, actions, self._reward_memory)
        self._fields = self.task.layout.split(observations.copy())
        return self._finish_step(observations, rewards, self.task.success(self._fields))


class ArmEnv(gymnasium.Env[Array, Array]):
    """One arm. `reset(options={"observation": obs})` starts from a recorded observation."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(self, task: str, render_mode: str | None = None) -> None:
        self._arms = ArmVectorEnv(task)
        self.task, self.render_mode = self._arms.task, render_mode
        self.observation_space = self._arms.single_observation_space
        self.action_space = self._arms.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._arms.np_random = self.np_random
        (self._observation,), info = self._arms.reset(options=options)
        return self._observation, info

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        (self._observation,), rewards, _, truncated, info = self._arms.step(np.array([action]))
        success = {"is_success": bool(info["is_success"][0])}
        return self._observation, float(rewards[0]), False, bool(truncated[0]), success

    def render(self) -> Any:
        from arm_sim_bridge.drawing import draw_frames

        return np.asarray(draw_frames(self.task, self._observation[None])[0])
