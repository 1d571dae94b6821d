"""How far the gripper is closed, read from a finger's joint state."""

from arm_core.spaces.fields.kind import FieldKind


class Gripper(FieldKind):
    """From 0 (open) to 1 (closed)."""

    name = "gripper"

    def fits(self, shape: tuple[int, ...]) -> bool:
        return shape == (1,)
