"""What the numbers in an observation and an action mean."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from arm_core.arrays import Array


@dataclass(frozen=True)
class Layout:
    """Named observation fields, the kind of action and the rate.

    A foreign file does not say what its actions are, and most do not give the rate.
    """

    fields: tuple[tuple[str, int], ...]
    action_dim: int
    action_kind: Literal["torque", "joint_delta"] | None = None
    rate: float | None = None
    joints: tuple[str, ...] = ()

    @classmethod
    def from_widths(cls, obs_dim: int, action_dim: int) -> "Layout":
        return cls((("obs", obs_dim),), action_dim)

    @classmethod
    def from_json(cls, text: str) -> "Layout":
        content = json.loads(text)
        content["fields"] = tuple((name, width) for name, width in content["fields"])
        content["joints"] = tuple(content["joints"])
        return cls(**content)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def obs_dim(self) -> int:
        return sum(width for _, width in self.fields)

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Where each field lies in an observation."""
        ends = np.cumsum([width for _, width in self.fields]).tolist()
        return {
            name: slice(end - width, end)
            for (name, width), end in zip(self.fields, ends, strict=True)
        }

    def join(self, values: Mapping[str, Array]) -> Array:
        """Observations (..., obs_dim) as float32, from each field's values (..., width)."""
        return np.concatenate([values[name] for name, _ in self.fields], axis=-1, dtype=np.float32)

    def split(self, observations: Array) -> dict[str, Array]:
        return {name: observations[..., columns] for name, columns in self.columns.items()}


def mismatches(found: Layout, expected: Layout) -> list[str]:
    """Each way in which `found` differs from `expected`. What either leaves unknown matches."""
    pairs: list[tuple[str, object, object]] = [
        ("observation width", found.obs_dim, expected.obs_dim),
        ("action width", found.action_dim, expected.action_dim),
    ]
    if found.rate and expected.rate:
        pairs.append(("rate in Hz", found.rate, expected.rate))
    if len(found.fields) > 1 and len(expected.fields) > 1:
        pairs.append(("observation fields", dict(found.fields), dict(expected.fields)))
        if found.columns.keys() == expected.columns.keys():
            pairs.append(("order of fields", list(found.columns), list(expected.columns)))
    if found.action_kind and expected.action_kind:
        pairs += [
            ("kind of action", found.action_kind, expected.action_kind),
            ("joints", list(found.joints), list(expected.joints)),
        ]
    return [f"{what} is {ours}, not {theirs}" for what, ours, theirs in pairs if ours != theirs]
