"""How large a picture may be."""

from arm_core.support.errors import InputError

MAX_SIDE = 4096  # pixels


def check_picture_size(height: int, width: int) -> None:
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise InputError(
            f"has pictures of {width:,}×{height:,} pixels. "
            f"Give pictures of 1 to {MAX_SIDE:,} pixels a side."
        )
