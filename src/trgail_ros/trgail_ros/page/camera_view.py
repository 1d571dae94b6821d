"""The cameras' pictures that a page asks for: the live ones, or those of a take."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image

from arm_core.pictures.messages import decode_message
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from trgail_ros.page.takes import KeptTakes

LARGEST_SIDE = 320  # pixels
JPEG_QUALITY = 85


class CameraView:
    """The node calls `show`, and the pages' threads call `answer`, which decodes."""

    def __init__(self, names: Sequence[str], takes: KeptTakes | None) -> None:
        self.names = list(names)
        self._takes = takes
        self._live: Mapping[str, Any] = {}

    def show(self, messages: Mapping[str, Any]) -> None:
        """The newest message of each camera that is sound."""
        self._live = messages

    def answer(self, take: int | None, step: int) -> dict[str, str | None]:
        """Each camera's picture as a data URL, or None if there is none to show."""
        return {name: self._address(name, take, step) for name in self.names}

    def _address(self, name: str, take: int | None, step: int) -> str | None:
        try:
            if take is not None and self._takes:
                picture = self._takes.picture(take, step, name)
            else:
                message = self._live.get(name)
                picture = None if message is None else decode_message(message)
        except (InputError, OSError):
            return None
        return None if picture is None else _as_data_url(picture)


def _as_data_url(picture: Array) -> str:
    image = Image.fromarray(picture)
    image.thumbnail((LARGEST_SIDE, LARGEST_SIDE), Image.Resampling.BOX)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
