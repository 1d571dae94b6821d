"""What a kind of field decides. Each kind overrides only what differs from a plain row."""

from typing import Any, ClassVar

from arm_core.support.arrays import Array

type Column = Any
"""One value for each arm, in NumPy, torch or an ONNX graph. Use only +, − and × on it."""


class FieldKind:
    name: ClassVar[str]
    is_in_row: ClassVar[bool] = True
    """Whether it is a part of the observation's row of float32. If not, it is kept beside it."""
    is_located: ClassVar[bool] = False
    """Whether it is read from a pose, and begins with x, y and z in the base frame, in m."""
    is_oriented: ClassVar[bool] = False
    """Whether a unit quaternion follows those, as w, x, y, z."""

    def fits(self, shape: tuple[int, ...]) -> bool:
        return len(shape) == 1

    def from_pose(self, position: Array, quaternion: Array) -> Array:
        """A located field's values, from a pose in a message, a bag or the simulator.

        `position` is (..., 3), and `quaternion` is (..., 4) as w, x, y, z.
        """
        raise NotImplementedError

    def problem(self, values: Array) -> str | None:
        """What is wrong with finite values (..., *shape), to follow the field's name."""
        return None

    def plain_columns(self, width: int) -> range:
        """The columns that a network sees as they are."""
        return range(width)

    def derived_features(
        self, own: list[Column], hand: list[Column] | None, symmetry: int
    ) -> list[Column]:
        """What else a network sees. `hand` is given if it is another field of this same kind."""
        return []
