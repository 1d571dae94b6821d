"""The environment of a Gymnasium id, and the layout that its spaces give."""

from typing import Any

import gymnasium
from gymnasium.spaces import Box, Dict

from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError


class GymnasiumTask:
    """A `Dict` observation gives named fields, and a `Box` gives one field."""

    trajectory_score = None

    def __init__(self, name: str) -> None:
        self.name = name
        self.env = _make(name)
        observations = self.env.observation_space
        actions = self.env.action_space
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
        self.action_space = actions
        self.layout = Layout.of_vectors(widths, actions.shape[0])
        period = getattr(self.env.unwrapped, "dt", None)
        self.rate: float | None = 1 / period if period else None


def _make(name: str) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(name, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        cause = " ".join(str(error).split())[:250].rstrip(".?")
        remedy = "Check the id, and that its package is installed."
        raise InputError(f"Gymnasium cannot make '{name}' ({cause}). {remedy}") from error
