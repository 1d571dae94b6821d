"""What the teleop node and the recorder tell each other."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum

SILENCE_SECONDS = 2.0  # after which the recorder counts as gone
LONGEST_TICK = 0.1  # s


class Phase(StrEnum):
    """Of the teleop node, on `teleop/state`."""

    PREPARING = "preparing"
    READY = "ready"
    RECORDING = "recording"
    PAUSED = "paused"  # The take goes on with the next input.
    STOPPED = "stopped"  # The take waits to be kept or discarded.
    SAVING = "saving"


@dataclass(frozen=True)
class RecorderReport:
    """The message on `recorder/state`."""

    ready: bool = False  # It has heard every topic that a take needs.
    marks: int = 0  # on the disk
    saved_take: int = 0  # the number of the last take that is on the disk, with its ending
    ended_at: int = 0  # the byte of the file at which that take, or a later amendment, ends

    def to_json(self) -> str:
        return json.dumps(asdict(self))


class RecorderStatus:
    """The recorder's last report. Times are seconds of a monotonic clock."""

    def __init__(self) -> None:
        self.report = RecorderReport()
        self._silent_seconds = 0.0
        self._ticked_at = 0.0

    def tick(self, now: float) -> None:
        """Call many times a second. Time in which this process was frozen too does not count."""
        self._silent_seconds += min(now - self._ticked_at, LONGEST_TICK)
        self._ticked_at = now

    def hear(self, text: str) -> None:
        self.report = RecorderReport(**json.loads(text))
        self._silent_seconds = 0.0

    @property
    def is_recording(self) -> bool:
        return self.report.ready and self._silent_seconds < SILENCE_SECONDS

    def has_saved(self, take: int) -> bool:
        return self.report.saved_take == take
