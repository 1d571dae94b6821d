"""What the numbers in an observation and an action mean."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from arm_core.spaces.actions import ACTION_KINDS
from arm_core.spaces.actions.kind import ActionKind
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, suggestion

# The names of an arm's own fields.
POSITION = "joint_position"
VELOCITY = "joint_velocity"
GRIPPER = "gripper"
HAND = "hand"

ARM_FIELD_KINDS = {POSITION: "joint_angles", VELOCITY: "joint_speeds", GRIPPER: "gripper"}


@dataclass(frozen=True)
class Layout:
    """The fields of an observation, the kind of action, and the control rate in Hz.

    Another tool's file does not say what its actions are, and most do not give the rate.
    """

    fields: tuple[Field, ...]
    action_dim: int
    action_kind: str | None = None
    rate: float | None = None
    joints: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.action_kind is not None and self.action_kind not in ACTION_KINDS:
            remedy = suggestion(self.action_kind, ACTION_KINDS)
            raise InputError(f"there is no kind of action '{self.action_kind}'. {remedy}")

    @classmethod
    def of_vectors(
        cls, widths: Mapping[str, int], action_dim: int, rate: float | None = None
    ) -> "Layout":
        """For data of which only the names and the widths are known."""
        fields = tuple(Field.vector(name, width) for name, width in widths.items())
        return cls(fields, action_dim, rate=rate)

    @classmethod
    def from_widths(cls, obs_dim: int, action_dim: int) -> "Layout":
        return cls.of_vectors({"obs": obs_dim}, action_dim)

    @classmethod
    def from_json(cls, text: str, format_version: int = 2) -> "Layout":
        """`format_version` is that of the file in which the text was stored."""
        content = json.loads(text)
        if format_version == 1:
            content = upgrade_format_1(content)
        fields = tuple(
            Field(field["name"], field["kind"], tuple(field["shape"]), field.get("symmetry", 1))
            for field in content["fields"]
        )
        return cls(**content | {"fields": fields, "joints": tuple(content["joints"])})

    def to_json(self) -> str:
        content = asdict(self)
        for field in content["fields"]:
            if field["symmetry"] == 1:
                del field["symmetry"]
        return json.dumps(content)

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    @cached_property
    def widths(self) -> dict[str, int]:
        """Of the fields that make up an observation's row, in their order. Images do not."""
        return {field.name: field.shape[0] for field in self.fields if field.rules.is_in_row}

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Where each of those fields lies in the row."""
        columns = {}
        start = 0
        for name, width in self.widths.items():
            columns[name] = slice(start, start + width)
            start += width
        return columns

    @cached_property
    def cameras(self) -> tuple[Field, ...]:
        """The fields that are pictures."""
        return tuple(field for field in self.fields if not field.rules.is_in_row)

    def with_cameras(self, cameras: Iterable[Field]) -> "Layout":
        """The same row, with these pictures in place of its own."""
        in_row = [field for field in self.fields if field.rules.is_in_row]
        return replace(self, fields=(*in_row, *cameras))

    @cached_property
    def located_fields(self) -> tuple[Field, ...]:
        """The positions and the poses."""
        return tuple(field for field in self.fields if field.rules.is_located)

    @cached_property
    def located(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(field.name for field in self.located_fields)

    @cached_property
    def oriented(self) -> tuple[str, ...]:
        """The names of those that have an orientation."""
        return tuple(field.name for field in self.fields if field.rules.is_oriented)

    @cached_property
    def obs_dim(self) -> int:
        return sum(self.widths.values())

    @property
    def action_rules(self) -> type[ActionKind] | None:
        return None if self.action_kind is None else ACTION_KINDS[self.action_kind]

    @property
    def commands_positions(self) -> bool:
        return self.action_rules is not None and self.action_rules.commands_positions

    @property
    def moves_hand(self) -> bool:
        return self.action_rules is not None and self.action_rules.moves_hand

    def join(self, values: Mapping[str, Array]) -> Array:
        """Observations (..., obs_dim) as float32, from each field's values (..., width)."""
        return np.concatenate([values[name] for name in self.widths], axis=-1, dtype=np.float32)

    def split(self, observations: Array) -> dict[str, Array]:
        return {name: observations[..., columns] for name, columns in self.columns.items()}


def upgrade_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """A stored layout as format 2 has it. Format 1 gave each field only a name and a width.

    A layout with a kind of action was one of ours, whose other fields were all positions.
    """
    fields = []
    for name, width in content["fields"]:
        kind = ARM_FIELD_KINDS.get(name, "position") if content["action_kind"] else "vector"
        fields.append({"name": name, "kind": kind, "shape": [width]})
    return content | {"fields": fields}


def mismatches(found: Layout, expected: Layout) -> list[str]:
    """Each way in which `found` differs from `expected`. What either leaves unknown matches."""
    pairs: list[tuple[str, object, object]] = [
        ("observation width", found.obs_dim, expected.obs_dim),
        ("action width", found.action_dim, expected.action_dim),
    ]
    if found.rate and expected.rate:
        pairs.append(("rate in Hz", found.rate, expected.rate))
    if len(found.widths) > 1 and len(expected.widths) > 1:
        pairs.append(("observation fields", found.widths, expected.widths))
        if found.widths.keys() == expected.widths.keys():
            pairs.append(("order of fields", list(found.widths), list(expected.widths)))
    if found.action_kind and expected.action_kind:
        pairs.append(("kind of action", found.action_kind, expected.action_kind))
        pairs.append(("joints", list(found.joints), list(expected.joints)))
    return [f"{what} is {ours}, not {theirs}" for what, ours, theirs in pairs if ours != theirs]
