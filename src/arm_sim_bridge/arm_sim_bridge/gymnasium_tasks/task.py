"""The environment of a Gymnasium id, and the layout that its spaces give."""

import math
import sys
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, printable
from arm_core.support.gymnasium_ids import arguments_of, id_of

type Copy = gymnasium.Env[Any, Any]

SUCCESS_KEYS = ("is_success", "success")
SEEDS_TO_COMPARE = 12  # at most, so that a task with only a few starts shows a second one


class GymnasiumTask:
    """A `Dict` observation gives named fields, and a `Box` gives one field."""

    trajectory_score = None
    digest = ""  # Its code is not ours to watch.

    def __init__(self, name: str) -> None:
        """`name` is an id, then any arguments: `my_env:Reach-v0 radius=0.1`."""
        self.name = name
        self.env = _make(name)
        self._copies = [self.env]
        observations = self.env.observation_space
        actions = self.env.action_space
        spaces = observations.spaces if isinstance(observations, Dict) else {"obs": observations}
        widths = {
            field: space.shape[0]
            for field, space in spaces.items()
            if isinstance(space, Box) and len(space.shape) == 1
        }
        if not widths or not isinstance(actions, Box) or len(actions.shape) != 1:
            found = f"actions are {actions}" if widths else f"observations are {observations}"
            raise InputError(
                f"{name}: its observations and actions are not rows of real numbers (its "
                f"{_shortened(found, 90)}). Choose an environment whose spaces are flat boxes."
            )
        self.action_space = actions
        self.layout = Layout.of_vectors(widths, actions.shape[0])
        period = getattr(self.env.unwrapped, "dt", None)
        is_period = isinstance(period, float | int) and 0 < period < math.inf
        self.rate: float | None = 1 / period if period and is_period else None
        self.horizon: int | None = self.env.spec.max_episode_steps if self.env.spec else None
        self.success_key: str | None = None  # in `info`, once it has been seen there
        self._is_seeding_checked = False

    @property
    def fingerprint(self) -> str:
        """What must be the same on each machine of a sweep."""
        return f"{self.name} with {self.layout.widths}"

    @property
    def any_success_counts(self) -> bool:
        """Meta-World counts `success` at any step, Gymnasium-Robotics `is_success` at the last."""
        return self.success_key == "success"

    def success_in(self, info: Mapping[str, Any]) -> bool | None:
        for key in SUCCESS_KEYS:
            if info.get(key) is not None:
                self.success_key = key
                return bool(info[key] == 1)
        return None

    def check_seeding(self) -> None:
        """Warn, once, if the seed of `reset` does not choose the episode. This takes no step."""
        if self._is_seeding_checked:
            return
        self._is_seeding_checked = True
        first = self.row(self.env.reset(seed=0)[0])

        def starts_alike(seed: int) -> bool:
            return np.allclose(self.row(self.env.reset(seed=seed)[0]), first, atol=1e-5)

        if all(map(starts_alike, range(1, SEEDS_TO_COMPARE))):
            effect = "Every seed gives the same start, so its episodes may all be alike"
        elif not (starts_alike(0) and starts_alike(0)):
            effect = "Results will not repeat, and a test may meet the episodes of training"
        else:
            return
        print(f"Warning: {self.name} ignores the seed of reset(). {effect}.", file=sys.stderr)

    def copies(self, count: int) -> list[Copy]:
        """The first is `env`. The others are made when they are first needed."""
        while len(self._copies) < count:
            self._copies.append(_make(self.name))
        return self._copies[:count]

    def row(self, observation: Any) -> Array:
        """One of its observations as (obs_dim,)."""
        fields = observation if isinstance(observation, Mapping) else {"obs": observation}
        for field, width in self.layout.widths.items():
            if np.shape(fields.get(field, ())) != (width,):
                cause = f"its '{field}' is not the {width} numbers that its space declares"
                raise InputError(f"{self.name}: {cause}. Correct the environment.")
        row = self.layout.join(fields)
        if not np.isfinite(row).all():
            cause = "gave an observation that is not finite"
            raise InputError(f"{self.name}: {cause}. Correct the environment.")
        return row


def _make(name: str) -> Copy:
    arguments = arguments_of(name)
    try:
        return gymnasium.make(id_of(name), **{"disable_env_checker": True, **arguments})
    except Exception as error:  # Its constructor is anyone's code.
        cause = str(error).partition(" was raised from the environment creator")[0]
        remedy = "Check the id, and that its package is installed."
        if not isinstance(error, gymnasium.error.Error | ImportError):
            cause = f"{type(error).__name__}: {cause}"
            remedy = "Check its --task-args."
        cause = _shortened(cause, 250).rstrip(".?")
        raise InputError(f"Gymnasium cannot make '{name}' ({cause}). {remedy}") from error


def _shortened(text: str, most: int) -> str:
    return printable(" ".join(text.split())[:most])
