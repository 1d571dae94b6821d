"""What the runner needs of anything that learns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from arm_core.runs.folder import RunFolder

type Row = dict[str, float]
"""Figures by name. `steps` says when they were measured."""
type Curves = dict[str, list[Row]]
type State = dict[str, Any]
"""Tensors and plain values, as a checkpoint stores them."""


@dataclass(frozen=True)
class Status:
    """What the progress bar shows."""

    title: str
    done: int
    total: int
    text: str


class Learner(ABC):
    """It knows nothing of signals, checkpoint files or progress bars."""

    checkpoint_seconds = 5.0  # the most work that a kill may cost

    @property
    @abstractmethod
    def is_finished(self) -> bool: ...

    @abstractmethod
    def work(self, check_stop: Callable[[], None]) -> None:
        """Do one step of work.

        `check_stop` raises KeyboardInterrupt after Ctrl-C, and the runner then saves `state`. So
        call it only while that is as the last step left it, or at any time in the first step.
        """

    @abstractmethod
    def state(self) -> State:
        """All that is needed to go on exactly as if nothing had stopped the run."""

    @abstractmethod
    def policy_file(self) -> bytes | None:
        """The content of `policy.onnx`, once there is a policy to keep."""

    @abstractmethod
    def curves(self) -> Curves: ...

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def write_report(self, folder: RunFolder) -> None:
        """Called once there is a policy, at the end or after Ctrl-C."""

    def close(self) -> None:  # noqa: B027 (not all have threads to end)
        """No more work follows."""
