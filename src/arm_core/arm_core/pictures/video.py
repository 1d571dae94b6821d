"""The frames of a video file, and writing one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any, Final, Self

import av
import numpy as np

from arm_core.pictures.limits import MAX_SIDE, check_picture_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

DAMAGED = "is cut short or damaged, or is no MP4, Matroska or AVI video. Copy it again."
# A playlist under a video's name would have FFmpeg open other files or addresses.
ONLY_PLAIN_FILES = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}

CODEC: Final = "h264"
# With a key frame in every two, as in LeRobot's own videos, any frame is quick to find.
ENCODING = {"crf": "18", "g": "2", "bf": "0", "preset": "veryfast"}


class Video:
    """Its frames are listed when it is made, without being decoded."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        with self._opened() as (container, stream):
            self.size = (stream.codec_context.height, stream.codec_context.width)
            stamps = []
            key_stamps = []
            count = 0
            for packet in container.demux(stream):
                if packet.is_corrupt:
                    raise InputError(DAMAGED)
                if packet.pts is None:
                    continue
                count += 1
                if packet.is_keyframe:
                    key_stamps.append(packet.pts)
                if not packet.is_discard:
                    stamps.append(packet.pts)
            if not (stamps and key_stamps) or count < stream.frames:
                raise InputError(DAMAGED)
            check_picture_size(*self.size)
            self._stamps = np.sort(stamps)
            self._key_stamps = np.sort(key_stamps)
            self.times: Array = self._stamps * float(stream.time_base)
            """When each frame is shown, in s."""

    def frames(self, numbers: Array) -> Iterator[Array]:
        """Each as uint8 RGB. In rising order, no frame is decoded twice."""
        stamps = self._stamps[numbers]
        keys = (np.searchsorted(self._key_stamps, stamps, "right") - 1).clip(min=0)
        with self._opened() as (container, stream):
            stream.codec_context.options = {"max_pixels": str(MAX_SIDE**2)}
            decoded: Iterator[Any] = iter(())
            frame = None
            for stamp, key in zip(stamps.tolist(), self._key_stamps[keys].tolist(), strict=True):
                if frame is None or frame.pts > stamp or key > self._stamp_after(frame.pts):
                    container.seek(key, stream=stream)
                    decoded = container.decode(stream)
                    frame = None
                while frame is None or frame.pts < stamp:
                    frame = next(decoded, None)
                    if frame is None:
                        raise InputError(DAMAGED)
                if frame.pts != stamp or frame.is_corrupt:
                    raise InputError(DAMAGED)
                yield frame.to_ndarray(format="rgb24")

    def _stamp_after(self, stamp: int) -> int:
        following = int(self._stamps.searchsorted(stamp, "right"))
        return int(self._stamps[min(following, len(self._stamps) - 1)])

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        try:
            with av.open(str(self._path), container_options=ONLY_PLAIN_FILES) as container:
                if not container.streams.video or container.streams.video[0].codec_context is None:
                    raise InputError(DAMAGED)
                yield container, container.streams.video[0]
        except av.error.MemoryError as error:
            raise MemoryError from error
        except av.FFmpegError as error:
            raise InputError(DAMAGED) from error


class VideoWriter:
    """An H.264 file. Frame n is shown at n / `rate` seconds."""

    def __init__(self, path: Path, size: tuple[int, int], rate: float) -> None:
        self.count = 0
        self.written_bytes = 0
        self._container = av.open(str(path.absolute()), "w", format="mp4")
        frame_rate = Fraction(rate).limit_denominator(10_000)
        self._stream = self._container.add_stream(CODEC, frame_rate, dict(ENCODING))
        context = self._stream.codec_context
        context.height = size[0]
        context.width = size[1]
        context.pix_fmt = pixel_format(size)

    def write(self, pictures: Iterable[Array]) -> None:
        """uint8 (height, width, 3), or grey with one channel."""
        for picture in pictures:
            rgb = np.ascontiguousarray(np.broadcast_to(picture, (*picture.shape[:2], 3)))
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            frame.pts = self.count
            self.count += 1
            self._mux(frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._container:
            if error is None:
                self._mux(None)

    def _mux(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            self.written_bytes += packet.size
            self._container.mux(packet)


def pixel_format(size: tuple[int, int]) -> str:
    """The usual one halves the colours' resolution, which an odd side does not allow."""
    return "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"
