"""The stand-in's tracker: the errors of training, with stamps and gaps as a real one has them."""

from dataclasses import replace

import numpy as np

from arm_core.rollouts.tracker_errors import MeasurementErrors
from arm_core.rollouts.variation import Variation
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.task import Fields

LEAST_STAMP_STEP = 1000  # ns


class StandinTracker:
    """One camera sees all poses, so they share their delay and their gaps."""

    def __init__(
        self, interface: ArmInterface, variation: Variation, rng: np.random.Generator, rate: float
    ) -> None:
        """`rate` is how often `look` is called, in Hz."""
        self.gripper_error = 0.0  # of its closure, at the last look
        self._layout = replace(interface.layout, rate=rate)
        self._tracked = interface.measured_poses
        self._variation = variation
        self._rng = rng
        self._errors: MeasurementErrors | None = None
        self._delay = 0.0  # s
        self._dropout = 0.0
        self._stamp = 0

    def reset(self) -> None:
        """The next look draws new errors."""
        self._errors = None

    def look(self, stamp: int, observation: Array) -> tuple[int, Fields] | None:
        """From the truth at `stamp`, in ns, to what is reported and when that was measured.

        None if the tracker has lost its objects.
        """
        if self._errors is None:
            self._errors = self._draw_errors(observation)
        seen = self._layout.split(self._errors.measure(observation[None])[0])
        if GRIPPER in seen:
            self.gripper_error = (seen[GRIPPER] - self._layout.split(observation)[GRIPPER]).item()
        if self._rng.random() < self._dropout:
            return None
        # Stamps do not run backwards when the new delay is the longer one.
        self._stamp = max(stamp - round(self._delay * 1e9), self._stamp + LEAST_STAMP_STEP)
        return self._stamp, seen

    def _draw_errors(self, first: Array) -> MeasurementErrors:
        self._delay = self._variation.draw("pose_delay", self._rng, 1).item()
        self._dropout = self._variation.draw("pose_dropout", self._rng, 1).item()
        variation = replace(self._variation, pose_delay=self._delay, pose_dropout=0.0)
        return MeasurementErrors(self._layout, self._tracked, variation, self._rng, first[None])
