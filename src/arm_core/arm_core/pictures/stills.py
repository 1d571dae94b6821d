"""JPEG and PNG. PyAV is imported on first use, as most jobs have no pictures to decode."""

import struct

import numpy as np

from arm_core.pictures.limits import MAX_SIDE, check_picture_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

JPEG = b"\xff\xd8\xff"
PNG = b"\x89PNG\r\n\x1a\n"
JPEG_END = b"\xff\xd9"
PNG_END = b"IEND\xaeB`\x82"
JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
DAMAGED = "has a picture that is cut short or damaged. Copy or record it again."
DEPTH = "holds depth or 16-bit values, which trgail does not learn from. Give a colour camera."

type Bytes = bytes | bytearray | memoryview


def is_still(data: Bytes) -> bool:
    """Whether the bytes begin as a JPEG or a PNG does."""
    return bytes(data[: len(PNG)]).startswith((JPEG, PNG))


def still_size(data: Bytes) -> tuple[int, int]:
    """The height and the width, from the header alone."""
    if not is_still(data):
        raise InputError("has a picture that is neither JPEG nor PNG. Give one of those.")
    try:
        if data[: len(PNG)] == PNG:
            width, height = struct.unpack_from(">II", data, 16)
        else:
            height, width = _jpeg_size(data)
    except struct.error as error:
        raise InputError(DAMAGED) from error
    check_picture_size(height, width)
    return height, width


def check_still(data: Bytes) -> None:
    """Refuse one that is cut short. It is decoded only if it does not end as it should."""
    if not bytes(data[-len(PNG_END) :]).endswith((JPEG_END, PNG_END)):
        decode_still(data)


def decode_still(data: Bytes) -> Array:
    """A JPEG or a PNG as uint8 RGB (height, width, 3). Bytes after its end are ignored."""
    import av

    still_size(data)
    decoder = av.CodecContext.create("png" if data[: len(PNG)] == PNG else "mjpeg", "r")
    decoder.thread_count = 1
    # By default, the missing part of a JPEG that was cut short would be filled in.
    decoder.options = {"err_detect": "crccheck+explode", "max_pixels": str(MAX_SIDE**2)}
    try:
        frame = decoder.decode(av.Packet(bytes(data)))[0]
    except av.error.MemoryError as error:
        raise MemoryError from error
    except (av.FFmpegError, IndexError) as error:
        raise InputError(DAMAGED) from error
    if frame.format.name.startswith("gray16"):
        raise InputError(DEPTH)
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24", threads=1))


def _jpeg_size(data: Bytes) -> tuple[int, int]:
    offset = 2
    while True:
        lead, marker, length = struct.unpack_from(">BBH", data, offset)
        if lead != 0xFF or marker == 0xFF:  # filling between two segments
            offset += 1
        elif marker in JPEG_FRAME_MARKERS:
            return struct.unpack_from(">HH", data, offset + 5)
        else:
            offset += 2 + length
