"""Which of a LeRobot dataset's columns hold what. Converters name them in many ways."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from arm_core.datasets.lerobot import ACTION, STATE
from arm_core.datasets.notes import Notes, listing
from arm_core.datasets.storage.array_roles import (
    PICTURE,
    ArrayInfo,
    intervention_flag,
    is_picture,
    is_stamp,
    is_table,
    note_unused,
    observed_tables,
)
from arm_core.support.errors import InputError

ORDER = ("episode_index", "frame_index", "index", "timestamp")
# These say only where an episode begins and ends, or which instruction it had.
BOOKKEEPING = ("task_index", "next.done", "done", "is_first", "is_last", "is_terminal")
SUCCESS = ("next.success", "success", "is_success", "next.is_success")
REWARD = ("next.reward", "reward", "rewards")

# Where no column is called `observation...`, these words in a name make it the robot's state.
STATE_WORDS = re.compile(r"\b(obs|states?|proprio\w*|joints?|q?pos\w*|q?vel\w*|gripper|eef?|tcp)\b")
NOT_STATE_WORDS = re.compile(
    r"\b(actions?|next|target|cmd|commands?|commanded|desired|leader|pad)\b"
)


@dataclass(frozen=True)
class Columns:
    observations: list[str]
    actions: list[str]
    success: str | None
    reward: str | None
    intervention: str | None
    order: list[str]

    @property
    def values(self) -> list[str]:
        """All but those that give the order."""
        names = [*self.observations, *self.actions, self.success, self.reward, self.intervention]
        return [name for name in dict.fromkeys(names) if name is not None]


def choose_columns(arrays: Mapping[str, ArrayInfo], notes: Notes) -> Columns:
    """`arrays` describes the columns in the order of the dataset's features."""
    arrays = {name: _as_rows(name, array) for name, array in arrays.items()}
    pictures = [name for name, array in arrays.items() if is_picture(name, array)]
    notes.leave_out_each(pictures, PICTURE)
    arrays = {name: array for name, array in arrays.items() if name not in pictures}

    actions = _action_columns(arrays)
    candidates = _observation_columns(arrays)
    observations = observed_tables({name: arrays[name] for name in candidates}, notes)
    if not observations:
        raise InputError(
            f"has no observation that is a row of numbers (its columns: {listing(arrays)}). "
            f"Export the state as '{STATE}'."
        )
    columns = Columns(
        observations,
        actions,
        success=_first_present(SUCCESS, arrays),
        reward=_first_present(REWARD, arrays),
        intervention=intervention_flag(arrays, notes),
        order=[name for name in ORDER if name in arrays and is_table(name, arrays[name])],
    )
    notes.use(f"The observations are {listing(observations)}, and the actions {listing(actions)}.")
    note_unused(arrays, [*candidates, *columns.values, *ORDER, *BOOKKEEPING], notes)
    return columns


def _as_rows(name: str, array: ArrayInfo) -> ArrayInfo:
    """A table for the state, which may have a row for each arm, and an action in a list of one."""
    if len(array.shape) != 3:
        return array
    is_state = name in (STATE, "state")
    is_one_action = _is_action(name) and array.shape[1] == 1
    if is_state or is_one_action:
        return ArrayInfo((array.shape[0], math.prod(array.shape[1:])), array.dtype)
    return array


def _is_action(name: str) -> bool:
    return name.startswith(ACTION) and not (name.endswith("_is_pad") or is_stamp(name))


def _action_columns(arrays: Mapping[str, ArrayInfo]) -> list[str]:
    """One whole action, or else its parts, such as `action.arm` and `action.gripper`."""
    whole = _first_present((ACTION, "actions", "act"), arrays)
    if whole:
        names = [whole]
    else:
        names = [name for name, array in arrays.items() if _is_action(name) and array.is_numeric]
    if not names or not all(is_table(name, arrays[name]) for name in names):
        raise InputError(
            f"has no 'action' that is a row of numbers (its columns: {listing(arrays)}). "
            "Export the demos again."
        )
    return names


def _observation_columns(arrays: Mapping[str, ArrayInfo]) -> list[str]:
    names = [name for name in arrays if name.startswith("observation")]
    if any(is_table(name, arrays[name]) for name in names):
        has_plain_state = "state" in arrays and STATE not in arrays
        return ["state", *names] if has_plain_state else names
    for name in arrays:
        words = re.sub(r"[^a-z]+", " ", name.lower())
        if STATE_WORDS.search(words) and not NOT_STATE_WORDS.search(words) and name not in names:
            names.append(name)
    return names


def _first_present(names: Iterable[str], arrays: Mapping[str, ArrayInfo]) -> str | None:
    return next((name for name in names if name in arrays), None)
