"""Whether a camera's pictures can be believed, and which of them goes with a joint state.

Times are ns on the clock of the joint states' stamps.
"""

import statistics
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from arm_core.spaces.fields import Field

type Size = tuple[int, int]  # height and width, in pixels
type CameraSizes = Mapping[str, Size | None]
"""Cameras by name, each with the size that its pictures must have, if that is known."""

KEPT_PICTURES = 6  # so that one still fits if the joint states come later than the pictures
TIMED_PICTURES = 20
EARLY_SHARE = 0.1  # of a period, by which a step may move toward its pictures
PATIENCE_SHARE = 0.4  # of a period, for which a step waits for a picture that is on its way


@dataclass(frozen=True, slots=True)
class Frame:
    stamp: int
    message: Any  # It is decoded only if somebody looks at it.


class CameraWatch:
    def __init__(self, name: str, topic: str, max_delay: float, size: Size | None) -> None:
        """`max_delay` is in seconds. Without a `size`, that of the first picture holds."""
        self.name = name
        self.topic = topic
        self.size = size
        self.interval = 0  # that is usual between two pictures
        self.why_silent = "is silent"
        self._max_delay = max_delay
        self._frames: deque[Frame] = deque(maxlen=KEPT_PICTURES)
        self._intervals: deque[int] = deque(maxlen=TIMED_PICTURES)
        self._delays: deque[int] = deque(maxlen=TIMED_PICTURES)
        self._flaw: str | None = None

    def __str__(self) -> str:
        return f"the camera {self.name} ({self.topic})"

    @property
    def stamp(self) -> int:
        """Of the newest picture, or -1."""
        return self._frames[-1].stamp if self._frames else -1

    @property
    def usual_delay(self) -> int:
        """By which a picture's stamp is behind the joint states' when it comes."""
        return round(statistics.median(self._delays)) if self._delays else 0

    @property
    def usual_arrival(self) -> int:
        """When the newest picture, and the state of its stamp, come on a good day."""
        return self.stamp + max(min(self._delays, default=0), 0)

    def take(self, frame: Frame, size: Size, state_stamp: int) -> None:
        """`state_stamp` is that of the newest joint state, or -1."""
        if frame.stamp == 0:
            self.reject("has no stamps. Have its driver stamp each picture")
            return
        self.size = self.size or size
        if size != self.size:
            self.reject(f"gives {describe_size(size)} pixels, not {describe_size(self.size)}")
            return
        if any(frame.stamp == kept.stamp for kept in self._frames):
            return  # A frozen driver may repeat its last picture.

        self._flaw = None
        if frame.stamp < self.stamp:
            self._frames.clear()
            self._delays.clear()
        if self._frames:
            self._intervals.append(frame.stamp - self.stamp)
            self.interval = round(statistics.median(self._intervals))
        if state_stamp >= 0:
            self._delays.append(state_stamp - frame.stamp)
        self._frames.append(frame)

    def reject(self, flaw: str) -> None:
        """`flaw` follows the camera's name in a sentence. It lasts until a sound picture comes."""
        self._flaw = flaw

    def problem(self, state_stamp: int | None) -> str | None:
        """Without a `state_stamp` that can be believed, no picture is late."""
        flaw = self._flaw if self._frames or self._flaw else self.why_silent
        if flaw is None and state_stamp is not None:
            flaw = self._timing_flaw((state_stamp - self.stamp) / 1e9)
        return f"{self} {flaw}" if flaw else None

    def frame_at(self, stamp: int) -> Frame:
        """The newest that was taken by then, as in a bag, or else the oldest. There must be one."""
        earlier = [frame for frame in self._frames if frame.stamp <= stamp]
        return earlier[-1] if earlier else self._frames[0]

    def _timing_flaw(self, delay: float) -> str | None:
        """Its words stay the same while the delay grows, so that they are said only once."""
        limit = f"over {self._max_delay:g} s"
        if delay > self._max_delay:
            return f"is late: its newest picture is stamped {limit} behind the joint states"
        if delay < -self._max_delay:
            return f"is stamped {limit} ahead of the joint states, so their clocks disagree"
        return None


def moment_to_act(cameras: Collection[CameraWatch], due: int, period: int) -> int:
    """When to take the step that is `due`: as soon as its pictures are in.

    A camera that is in step with the control rate thus sets the pace. One that is not, such as
    30 Hz against 20, is waited for only when a picture is expected at about that time.
    """
    margin = round(EARLY_SHARE * period)
    moments = []
    for camera in cameras:
        arrival = camera.usual_arrival
        if arrival >= due - margin:
            moments.append(min(arrival, due + margin))
        elif arrival + camera.interval <= due + margin:
            moments.append(due + round(PATIENCE_SHARE * period))
        else:
            moments.append(due)
    return max(moments, default=due)


def sizes_of(cameras: Iterable[Field]) -> dict[str, Size]:
    return {camera.name: (camera.shape[0], camera.shape[1]) for camera in cameras}


def describe_size(size: Size) -> str:
    height, width = size
    return f"{width}×{height}"
