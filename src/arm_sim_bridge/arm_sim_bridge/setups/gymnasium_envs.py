"""Our tasks as Gymnasium environments, for `gymnasium.make` and `make_vec`."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.task_loading import load_named_task
from arm_sim_bridge.sim.environment import SimulatedArms

if TYPE_CHECKING:
    from arm_sim_bridge.sim.drawing import Drawing

type Info = dict[str, Any]


class ArmVectorEnv(VectorEnv[Array, Array, Array]):
    """Many arms that all reset together. The reward is the task's shaped one."""

    def __init__(self, task: str, num_envs: int = 1, threads: int = 0) -> None:
        self.task = load_named_task(task)
        self._arms = SimulatedArms(self.task, num_envs, threads)
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.DISABLED, "render_modes": []}
        self.single_observation_space = Box(-np.inf, np.inf, (self.task.layout.obs_dim,))
        self.single_action_space = Box(self._arms.lowest, self._arms.highest)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        options = options or {}
        if not np.all(options.get("reset_mask", True)):
            raise InputError("All arms reset together. Leave out 'reset_mask'.")
        if "observation" in options:
            return self._arms.reset_to(options["observation"]), {}
        return self._arms.reset_from(self.np_random), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        step = self._arms.step(actions)
        terminated = np.zeros(self.num_envs, bool)
        truncated = np.full(self.num_envs, step.ended)
        info = {"is_success": step.success, "_is_success": np.ones(self.num_envs, bool)}
        return step.observations, step.rewards, terminated, truncated, info


class ArmEnv(gymnasium.Env[Array, Array]):
    """One arm. `reset(options={"observation": obs})` starts from a recorded observation."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(self, task: str, render_mode: str | None = None) -> None:
        self._vector = ArmVectorEnv(task)
        self.task = self._vector.task
        self.render_mode = render_mode
        self._drawing: Drawing | None = None
        self.observation_space = self._vector.single_observation_space
        self.action_space = self._vector.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._vector.np_random = self.np_random
        observations, info = self._vector.reset(options=options)
        self._observation = observations[0]
        return self._observation, info

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        observations, rewards, _, truncated, info = self._vector.step(np.array([action]))
        self._observation = observations[0]
        success = {"is_success": bool(info["is_success"][0])}
        return self._observation, float(rewards[0]), False, bool(truncated[0]), success

    def render(self) -> Any:
        from arm_sim_bridge.sim.drawing import Drawing

        self._drawing = self._drawing or Drawing(self.task)
        return np.asarray(self._drawing.overview(self._observation))

    def close(self) -> None:
        if self._drawing:
            self._drawing.close()
            self._drawing = None
