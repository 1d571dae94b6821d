"""Where something is, without its orientation."""

from arm_core.spaces.fields.kind import FieldKind
from arm_core.support.arrays import Array


class Position(FieldKind):
    """x, y and z in the base frame, in m."""

    name = "position"
    is_located = True

    def fits(self, shape: tuple[int, ...]) -> bool:
        return shape == (3,)

    def from_pose(self, position: Array, quaternion: Array) -> Array:
        return position
