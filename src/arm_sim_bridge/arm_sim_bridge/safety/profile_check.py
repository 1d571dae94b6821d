"""Compare what was heard of an arm with its profile, for `trgail check`."""

from collections.abc import Iterable, Sequence

import numpy as np

from arm_core.robot.limits import Limiter
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_core.support.errors import printable

RATE_TOLERANCE = 0.2  # as a share of the expected rate
MOST_PROBLEMS_SHOWN = 20
STREAMING = "interpolate_from_desired_state"


class ProfileCheck:
    def __init__(self, robot: RobotProfile) -> None:
        self.facts: dict[str, str] = {}
        self.problems: list[str] = []
        self._robot = robot

    def note(self, problems: Iterable[str]) -> None:
        for problem in problems:
            if problem not in self.problems:
                self.problems.append(problem)

    def check_rate(self, stamps: Sequence[int], expected_hz: float) -> None:
        """`stamps` are those of the joint states, in ns."""
        gaps = np.diff(np.unique(stamps))
        if len(gaps) == 0:
            return
        found_hz = 1e9 / float(np.median(gaps))
        self.facts["rate"] = f"{found_hz:,.0f} Hz"
        if abs(found_hz / expected_hz - 1) > RATE_TOLERANCE:
            self.note([f"states come at {found_hz:,.0f} Hz, and state_rate is {expected_hz:,.0f}"])

    def check_angles(self, angles: Array) -> None:
        self.facts["angles"] = " ".join(f"{angle:.3f}" for angle in angles)
        for joint, angle in zip(self._robot.joints, angles, strict=True):
            if not joint.limits[0] <= angle <= joint.limits[1]:
                self.note([f"{joint.name} is at {angle:.3f} rad, outside {joint.limits}"])
        distance = Limiter(self._robot, period=1).outside(angles)
        if distance > 0:
            self.note([f"the hand is {distance:.3f} m outside the workspace"])

    def report(self) -> str:
        lines = [f"{name:11} {fact}" for name, fact in self.facts.items()]
        lines += [f"MISMATCH    {problem}" for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if not self.problems:
            lines.append("Everything matches the profile.")
        return "\n".join(map(printable, lines))


def controller_parameters(robot: RobotProfile) -> dict[str, object]:
    """What the profile expects of the trajectory controller."""
    parameters: dict[str, object] = {STREAMING: True}
    for joint in robot.joints:
        if joint.gains:
            parameters[f"gains.{joint.name}.p"] = float(joint.gains[0])
            parameters[f"gains.{joint.name}.d"] = float(joint.gains[1])
    return parameters
