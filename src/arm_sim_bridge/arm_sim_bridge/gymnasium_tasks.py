"""Any Gymnasium environment as a task on which to evaluate. This needs no MuJoCo of ours."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Union

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import AutoresetMode, VectorEnv

from arm_core.arrays import Array
from arm_core.errors import InputError
from arm_core.layout import Layout
from arm_core.names import is_gymnasium_id
from arm_sim_bridge.tasks import load_task

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

MOST_STEPS = 100_000  # in an episode

Info = dict[str, Any]


class GymnasiumTask:
    """A `Dict` observation gives named fields, and a `Box` one field."""

    trajectory_score = None

    def __init__(self, name: str) -> None:
        self.name, self.env = name, _make(name)
        observations, actions = self.env.observation_space, self.env.action_space
        spaces = observations.spaces if isinstance(observations, Dict) else {"obs": observations}
        widths = {
            field: space.shape[0]
            for field, space in spaces.items()
            if isinstance(space, Box) and len(space.shape) == 1
        }
        if not widths or not isinstance(actions, Box) or len(actions.shape) != 1:
            raise InputError(
                f"{name}: its observations and actions are not rows of real numbers. "
                "Choose an environment whose spaces are flat boxes."
            )
        self.layout = Layout(tuple(widths.items()), actions.shape[0])
        period = getattr(self.env.unwrapped, "dt", None)
        self.rate: float | None = 1 / period if period else None


class GymnasiumEnv(VectorEnv[Array, Array, Array]):
    """One environment under our vector rules. Success is NaN until the environment reports it."""

    num_envs = 1

    def __init__(self, task: GymnasiumTask) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.DISABLED}
        self.task, self._steps = task, 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        self._steps = 0
        # Some environments pass the seed to NumPy's old generator, which takes 32 bits.
        observation, _ = self.task.env.reset(seed=seed and seed % 2**32, options=options)
        return self._row(observation), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        observation, reward, terminated, truncated, info = self.task.env.step(actions[0])
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise InputError(
                f"{self.task.name}: an episode has not ended in {MOST_STEPS:,} steps. "
                "Register it with max_episode_steps."
            )
        success = np.array([info.get("is_success", info.get("success"))], float)
        ended = np.array([terminated]), np.array([truncated])
        return self._row(observation), np.array([reward], float), *ended, {"is_success": success}

    def _row(self, observation: Any) -> Array:
        fields = observation if isinstance(observation, Mapping) else {"obs": observation}
        return self.task.layout.join(fields)[None]


def _make(name: str) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(name, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        cause = " ".join(str(error).split())[:250].rstrip(".?")
        remedy = "Check the id, and that its package is installed."
        raise InputError(f"Gymnasium cannot make '{name}' ({cause}). {remedy}") from error


AnyTask = Union["Task", GymnasiumTask]


def find_task(name: str) -> AnyTask:
    """One of ours, or the Gymnasium environment of an id such as Hopper-v5."""
    return GymnasiumTask(name) if is_gymnasium_id(name) else load_task(name)
