"""Numbers from another tool's file, whose meaning is not known."""

from arm_core.spaces.fields.kind import FieldKind


class Vector(FieldKind):
    name = "vector"
