"""A camera's picture."""

from arm_core.spaces.fields.kind import FieldKind


class Image(FieldKind):
    """uint8 of shape (height, width, channels). Episodes keep it apart, and load it on demand."""

    name = "image"
    is_in_row = False

    def fits(self, shape: tuple[int, ...]) -> bool:
        return len(shape) == 3 and shape[2] in (1, 3)
