"""The picture of a sensor_msgs Image or CompressedImage, without ROS.

A message is anything with their fields: one of rclpy's, or one that rosbags has read from a bag.
"""

import re
from typing import Any

import numpy as np

from arm_core.pictures.limits import check_picture_size
from arm_core.pictures.stills import DEPTH, check_still, decode_still, still_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, printable

# The bytes of a pixel, and which of them are red, green and blue. 8UC3 is in OpenCV's order.
CHANNELS = {
    "rgb8": (3, (0, 1, 2)),
    "bgr8": (3, (2, 1, 0)),
    "rgba8": (4, (0, 1, 2)),
    "bgra8": (4, (2, 1, 0)),
    "mono8": (1, (0, 0, 0)),
    "8uc1": (1, (0, 0, 0)),
    "8uc3": (3, (2, 1, 0)),
    "8uc4": (4, (2, 1, 0)),
}
# The bytes of a pixel in the first plane, and FFmpeg's name for the encoding.
CONVERTED = {
    "yuv422": (2, "uyvy422"),
    "uyvy": (2, "uyvy422"),
    "yuv422_yuy2": (2, "yuyv422"),
    "yuyv": (2, "yuyv422"),
    "nv12": (1, "nv12"),
    "nv21": (1, "nv21"),
    "bayer_rggb8": (1, "bayer_rggb8"),
    "bayer_bggr8": (1, "bayer_bggr8"),
    "bayer_gbrg8": (1, "bayer_gbrg8"),
    "bayer_grbg8": (1, "bayer_grbg8"),
}
DEPTH_ENCODING = re.compile(r"16uc1|32fc1|64fc1|mono16|.*compresseddepth")


def decode_message(message: Any) -> Array:
    """uint8 RGB (height, width, 3), in memory of its own."""
    height, width = message_size(message)
    data = memoryview(message.data)
    if _is_compressed(message):
        picture = decode_still(data)
        # image_transport's name for a picture that it encoded with red and blue swapped
        is_swapped = "compressed rgb" in message.format.lower()
        return picture[..., ::-1].copy() if is_swapped else picture

    encoding = message.encoding.lower()
    if encoding in CONVERTED:
        return _converted(message, CONVERTED[encoding][1])
    pixel_bytes, order = CHANNELS[encoding]
    pixels = _rows(message).reshape(height, width, pixel_bytes)
    if encoding == "rgb8":
        return pixels.copy()
    return np.stack([pixels[..., channel] for channel in order], axis=-1)


def message_size(message: Any) -> tuple[int, int]:
    """The height and the width, without decoding. Refuses what is no colour or grey picture."""
    encoding = message.format if _is_compressed(message) else message.encoding
    if DEPTH_ENCODING.match(encoding.lower()):
        raise InputError(DEPTH)
    if _is_compressed(message):
        return still_size(memoryview(message.data))
    if encoding.lower() not in CHANNELS | CONVERTED:
        raise InputError(
            f"has pictures encoded as '{printable(encoding[:40])}'. "
            "Give rgb8, bgr8, rgba8, bgra8, mono8, yuv422, yuv422_yuy2, nv12, nv21 or 8-bit Bayer."
        )
    check_picture_size(message.height, message.width)
    return message.height, message.width


def check_message(message: Any) -> tuple[int, int]:
    """Like `message_size`, and also refuses a picture that is not whole."""
    size = message_size(message)
    if _is_compressed(message):
        check_still(memoryview(message.data))
    else:
        _rows(message)
    return size


def _is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _rows(message: Any) -> Array:
    """The bytes of each row of each plane, without the padding at its end."""
    encoding = message.encoding.lower()
    pixel_bytes = (CHANNELS.get(encoding) or CONVERTED[encoding])[0]
    if encoding in CONVERTED and (message.width % 2 or (message.height % 2 and pixel_bytes == 1)):
        raise InputError(f"has {message.encoding} pictures of an odd size. Correct its publisher.")
    row_bytes = message.width * pixel_bytes
    count = message.height
    if encoding.startswith("nv"):
        count += message.height // 2  # the plane of colour
    data = np.frombuffer(message.data, np.uint8)
    step = message.step or row_bytes  # Simple publishers leave it unset.
    # Some drivers give the step of all planes together, or in pixels, for rows without padding.
    if len(data) == count * row_bytes:
        step = row_bytes
    if step < row_bytes or len(data) != count * step:
        raise InputError(
            f"has a picture of {len(data):,} bytes, which is not {message.width}×{message.height} "
            f"{message.encoding} with a step of {message.step}. Correct its publisher."
        )
    return data.reshape(count, step)[:, :row_bytes]


def _converted(message: Any, pixel_format: str) -> Array:
    import av

    rows = _rows(message)
    frame = av.VideoFrame(message.width, message.height, pixel_format)
    for plane in frame.planes:
        target = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        target[:, : rows.shape[1]] = rows[: plane.height]
        rows = rows[plane.height :]
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24", threads=1))
