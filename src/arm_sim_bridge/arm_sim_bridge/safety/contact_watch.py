"""Whether the arm presses on something. Times are seconds of a monotonic clock."""

import math

import numpy as np

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_sim_bridge.safety.scene_watch import TopicWatch

FILTER_SECONDS = 0.02  # against noise
RECOVERY = 0.25  # s of `tap_seconds` that come back in a second under the limit
MOST_READING = 1e9  # Larger numbers would overflow in the filter, and stay there.
FREEING_MARGIN = 0.25  # of the limit, by which the force may grow while a pressed arm goes home


class ContactWatch:
    """Compares the contact topic with its limit, less what it read at the start pose.

    A load is a share of the limit. An arm that is armed under load may keep that load on its way
    home, and no more, since otherwise it could never leave what it touches.
    """

    def __init__(self, robot: RobotProfile, topic: str) -> None:
        assert robot.contact
        self._robot = robot
        self._contact = robot.contact
        self._topic = TopicWatch(topic, robot.safety.timeout)
        self._reading = np.zeros(6 if robot.contact.is_wrench else len(robot.joints))
        self._offset = self._reading
        self._load = 0.0
        self._allowed_load = 1.0
        self._excess_seconds = 0.0
        self._taken_at = -math.inf

    def take(self, now: float, stamp: int, reading: Array) -> None:
        """`reading` is as `Contact` describes, and `stamp` is in ns."""
        if not np.abs(reading).max() < MOST_READING:
            self.reject("holds NaN or infinity")
            return
        elapsed = min(now - self._taken_at, self._robot.safety.timeout)
        self._taken_at = now
        share = 1 - math.exp(-elapsed / FILTER_SECONDS)
        self._topic.take(now, stamp, reading)
        self._reading = self._reading + share * (reading - self._reading)
        self._load = float(self._contact.load(self._reading - self._offset))
        self._allowed_load = max(1, min(self._allowed_load, self._load + FREEING_MARGIN))
        # Taps add up, so that hammering does not pass for a tap.
        change = elapsed if self._load > self._allowed_load else -RECOVERY * elapsed
        self._excess_seconds = min(max(self._excess_seconds + change, 0), self._contact.tap_seconds)

    def reject(self, flaw: str) -> None:
        self._topic.reject(flaw)

    def problem(self, now: float) -> str | None:
        """Why the arm must not move at all."""
        problem = self._topic.problem(now)
        if problem:
            return f"{problem}, so contact would go unnoticed"
        if 1 < self._allowed_load < self._load:
            return f"the way home presses harder: {self.describe()}. Guide the arm free"
        return None

    def excess(self) -> str | None:
        """Why an arm that moves must stop."""
        if self._load <= self._allowed_load or self._excess_seconds < self._contact.tap_seconds:
            return None
        return f"the arm presses on something: {self.describe()}"

    def allow_present_load(self) -> None:
        """When the arm is armed. Arming it again and again does not allow more."""
        if self._allowed_load == 1:
            self._allowed_load = max(1, self._load + FREEING_MARGIN)

    def tare(self) -> str | None:
        """Take the present reading for no contact. Returns why not, if it is too large for that."""
        problem = self.offset_problem()
        if problem is None:
            self._offset = self._reading
            self._load = 0.0
            self._allowed_load = 1.0
        return problem

    def offset_problem(self) -> str | None:
        """For an arm that should touch nothing."""
        if self._contact.load(self._reading) <= 1:
            return None
        return (
            f"{self._describe(self._reading)} at rest. Free the arm, or set its payload and "
            "zero the sensor"
        )

    def describe(self) -> str:
        """The value that is nearest to its limit."""
        return self._describe(self._reading - self._offset)

    def _describe(self, reading: Array) -> str:
        magnitudes = self._contact.magnitudes(reading)
        limits = self._contact.limits
        worst = int((magnitudes / limits).argmax())
        if self._contact.is_wrench:
            unit = ("N", "Nm")[worst]
        else:
            unit = f"Nm in {self._robot.joint_names[worst]}"
        return f"{self._topic.topic} reads {magnitudes[worst]:.1f} {unit} (limit {limits[worst]:g})"
