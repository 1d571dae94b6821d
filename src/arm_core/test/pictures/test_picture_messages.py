"""Pictures from the fields of ROS's messages, against Pillow and the textbook formulae."""

import array
import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from arm_core.pictures.messages import decode_message, message_size
from arm_core.support.errors import InputError

RGB = np.random.default_rng(0).integers(256, size=(6, 10, 3), dtype=np.uint8)
ORANGE = np.full((6, 10, 3), (220, 120, 30), np.uint8)


def raw(encoding, rows, padding=0, height=6, width=10):
    rows = np.pad(rows.reshape(len(rows), -1), ((0, 0), (0, padding)), constant_values=77)
    data = array.array("B", rows.astype(np.uint8).tobytes())
    return SimpleNamespace(
        encoding=encoding, height=height, width=width, step=rows.shape[1], data=data
    )


def compressed(picture, kind, text, cut=1.0):
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, kind, quality=95)
    data = buffer.getvalue()
    return SimpleNamespace(format=text, data=array.array("B", data[: int(cut * len(data))]))


@pytest.mark.parametrize("padding", [0, 3])
def test_every_encoding_gives_rgb(padding):
    for encoding, channels in {
        "rgb8": [0, 1, 2],
        "bgr8": [2, 1, 0],
        "rgba8": [0, 1, 2, 0],
        "bgra8": [2, 1, 0, 1],
        "8UC3": [2, 1, 0],
    }.items():
        picture = decode_message(raw(encoding, RGB[..., channels], padding))
        np.testing.assert_array_equal(picture, RGB)
        assert picture.flags.c_contiguous and picture.flags.writeable
    grey = decode_message(raw("mono8", RGB[..., 0], padding))
    np.testing.assert_array_equal(grey, RGB[..., [0, 0, 0]])

    bt601 = np.array([[65.5, 128.6, 25], [-37.8, -74.2, 112], [112, -93.8, -18.2]])
    y, u, v = (bt601 @ ORANGE[0, 0] / 255 + (16, 128, 128)).round()
    for encoding, rows in {
        "yuv422": np.tile([u, y, v, y], (6, 5)),
        "yuv422_yuy2": np.tile([y, u, y, v], (6, 5)),
        "nv12": np.vstack([np.full((6, 10), y), np.tile([u, v], (3, 5))]),
        "nv21": np.vstack([np.full((6, 10), y), np.tile([v, u], (3, 5))]),
        "bayer_rggb8": np.tile([[220, 120], [120, 30]], (3, 5)),
        "bayer_gbrg8": np.tile([[120, 30], [220, 120]], (3, 5)),
    }.items():
        picture = decode_message(raw(encoding, rows, padding))
        np.testing.assert_allclose(picture.astype(int), ORANGE, atol=3, err_msg=encoding)


def test_jpeg_and_png_keep_their_colours():
    np.testing.assert_array_equal(decode_message(compressed(RGB, "PNG", "png")), RGB)
    for stored, text in [
        (ORANGE, "jpeg"),
        (ORANGE, "rgb8; jpeg compressed bgr8"),
        (ORANGE[..., ::-1], "rgb8; jpeg compressed rgb8"),
    ]:
        message = compressed(stored, "JPEG", text)
        assert message_size(message) == (6, 10)
        np.testing.assert_allclose(decode_message(message).astype(int), ORANGE, atol=3)


NOISE = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw("16UC1", RGB[..., :2]), "depth"),
        (compressed(RGB, "PNG", "16UC1; compressedDepth png"), "depth"),
        (compressed(np.ones((4, 4), np.uint16), "PNG", "png"), "depth"),
        (raw("rgb565", RGB), "encoded as 'rgb565'"),
        (raw("rgb8", RGB[:5]), "150 bytes, which is not 10×6 rgb8"),
        (raw("rgb8", RGB, width=5000), "5,000×6 pixels"),
        (raw("rgb8", RGB, height=0), "10×0 pixels"),
        (compressed(np.zeros((1, 5000), np.uint8), "JPEG", "jpeg"), "5,000×1 pixels"),
        (compressed(RGB, "BMP", "bmp"), "neither JPEG nor PNG"),
        (compressed(NOISE, "JPEG", "jpeg", cut=0.7), "cut short"),
        (compressed(NOISE, "JPEG", "jpeg", cut=0.01), "cut short"),
        (compressed(NOISE, "PNG", "png", cut=0.7), "cut short"),
    ],
)
def test_what_is_no_whole_colour_picture_is_refused(message, cause):
    with pytest.raises(InputError, match=cause):
        decode_message(message)
