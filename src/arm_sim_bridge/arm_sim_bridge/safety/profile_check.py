"""Compare what was heard of an arm with its profile, for `trgail check`."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from arm_core.robot.limits import Limiter
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_core.support.errors import printable
from arm_sim_bridge.safety.contact_watch import ContactWatch

RATE_TOLERANCE = 0.2  # as a share of the expected rate
MOST_PROBLEMS_SHOWN = 20
STREAMING = "interpolate_from_desired_state"
EFFORT_INTERFACE = "max_effort_interface"  # a parameter of a parallel gripper's controller
CONTROLLER_REPORT = "Controllers Activity"  # in the controller manager's diagnostics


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
        outside, *depths = Limiter(self._robot, period=1).violations(angles)
        if outside > 0:
            self.note([f"the hand is {outside:.3f} m outside the workspace"])
        if any(depths):
            self.note([f"the arm reaches {max(depths):.3f} m under the table"])

    def check_contact(self, now: float, contact: ContactWatch | None) -> None:
        if contact is None:
            self.facts["contact"] = "no topic, so the guard does not feel forces"
            return
        problem = contact.problem(now)
        self.facts["contact"] = "not heard" if problem else contact.describe()
        if problem:
            self.note([f"{problem}. Start its broadcaster, or correct the profile's contact"])
        else:
            self.note(filter(None, [contact.offset_problem()]))

    def check_parameter(self, controller: str, name: str, value: object, expected: object) -> None:
        """`value` is None if the controller has no such parameter."""
        if value is None and name == STREAMING:
            remedy = "It must be a trajectory controller of ros2_controllers 4.22 or later"
            self.note([f"{controller} has no parameter {name}. {remedy}"])
        elif value != expected:
            self.note([f"{controller} has {name} {value}, not {expected}"])

    def check_activity(self, reports: Iterable[Mapping[str, str]]) -> None:
        """Each report is a controller manager's, with the state of each of its controllers."""
        name = self._robot.controller
        states = {report.get(f"{name}.state") or report.get(name) for report in reports} - {None}
        # The reports do not say whose they are, and two arms can have controllers of one name.
        self.facts["state"] = " or ".join(sorted(map(str, states))) or "not reported"
        if states and "active" not in states:
            remedy = f"Run: ros2 control set_controller_state {name} active"
            self.note([f"{name} is {self.facts['state']}, and ignores commands. {remedy}"])

    def check_gripper(self, effort_interface: object) -> None:
        """`effort_interface` is that parameter of the gripper's controller, or None."""
        gripper = self._robot.gripper
        assert gripper
        if gripper.is_franka_hand and gripper.interface != "Grasp":
            cause = "lets go of an object that is not within 5 mm of the closed width"
            self.note([f"{gripper.action} {cause}. Leave out action_type"])
        if gripper.effort and effort_interface == "":
            cause = f"ignores the profile's effort, since it has no {EFFORT_INTERFACE}"
            self.note([f"{gripper.action} {cause}. Set the force in its driver, and effort: null"])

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
        if joint.gains and not robot.mock:
            parameters[f"gains.{joint.name}.p"] = float(joint.gains[0])
            parameters[f"gains.{joint.name}.d"] = float(joint.gains[1])
    return parameters
