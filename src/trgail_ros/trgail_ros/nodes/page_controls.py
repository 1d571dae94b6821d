"""Passes on what a person does in the page, and stops what relied on a page that is lost."""

import math
import time
from contextlib import suppress
from typing import Any

from geometry_msgs.msg import PoseStamped, Twist
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Bool, Float64, String
from std_srvs.srv import Trigger

from arm_core.datasets.bags.marks import Amendment
from arm_core.support import topic_names as names
from arm_sim_bridge.ros.messages import FaultReporter
from arm_sim_bridge.teleop.hand_input import LAPSE_SECONDS
from trgail_ros.page.presence import ArmingWatch, Visitor
from trgail_ros.page.reports import Reports
from trgail_ros.page.server import Input
from trgail_ros.page.takes import KeptTakes

SERVICES = (
    names.ARM,
    names.STOP,
    names.TAKE_OVER,
    names.RELEASE,
    names.START,
    names.PAUSE,
    names.KEEP,
    names.KEEP_SUCCESS,
    names.KEEP_FAILURE,
    names.DISCARD,
)
REFUSAL_SECONDS = 6.0  # for which one is shown
PAGE_LOST = "the page that armed it was lost"


class PageControls:
    def __init__(
        self, node: Node, reports: Reports, takes: KeptTakes | None, takes_presses: bool
    ) -> None:
        self.arming = ArmingWatch()
        self._reports = reports
        self._takes = takes
        self._driver: Visitor | None = None  # the page that has moved the hand in this take
        self._refusal = ""
        self._refused_at = -math.inf

        self._targets = node.create_publisher(PoseStamped, names.TARGET_POSE, 1)
        self._twists = node.create_publisher(Twist, names.TWIST, 1)
        self._grips = node.create_publisher(Float64, names.GRIP, 10)
        self._presses = node.create_publisher(Bool, names.SUCCESS, 10) if takes_presses else None
        self._overrulings = node.create_publisher(Bool, names.OVERRULE, 10)
        self._marks = node.create_publisher(String, names.MARKS, 100) if takes else None
        self._faults = FaultReporter(node)
        self._services = {name: node.create_client(Trigger, name) for name in SERVICES}
        self._parameters = node.create_client(SetParameters, "policy/set_parameters")

    @property
    def refusal(self) -> str:
        """Why the last request was refused, for a while."""
        return self._refusal if time.monotonic() - self._refused_at < REFUSAL_SECONDS else ""

    def take(self, received: Input) -> None:
        """Old input lapses, unless it is a stop or a press that still finds its episode."""
        content = received.content
        is_fresh = time.monotonic() - received.sent_at < LAPSE_SECONDS
        if content.get("call") == names.STOP:
            self._call(names.STOP)
        elif "press" in content:
            self._press(content["press"], is_fresh)
        elif "overrule" in content:
            self._overrule(content["overrule"] is True, content.get("episode"))
        elif is_fresh:
            # A malformed message is dropped.
            with suppress(LookupError, OverflowError, TypeError, ValueError):
                self._obey(content, received.visitor)
        elif content.keys() & {"call", "amend"}:
            self._refuse("that came late and has lapsed. Press it again")

    def watch_pages(self) -> None:
        """Call many times a second."""
        now = time.monotonic()
        if self.arming.must_stop(now):
            self._faults.send(PAGE_LOST)
        driver = self._driver
        if driver and (driver.is_hidden or not driver.is_present(now)):
            self._driver = None
            pause = self._services[names.PAUSE]
            if pause.service_is_ready():
                pause.call_async(Trigger.Request())  # It is refused if the take has ended.

    def _obey(self, content: dict[str, Any], visitor: Visitor) -> None:
        if content.keys() & {"place", "velocity", "gripper"} or content.get("call") == names.START:
            self._driver = visitor
        if "place" in content:
            self._targets.publish(_target(content))
        elif "velocity" in content:
            self._twists.publish(_twist(content))
        elif "gripper" in content:
            self._grips.publish(Float64(data=float(content["gripper"])))
        elif "amend" in content:
            self._amend(content["amend"])
        elif "beta" in content and self._parameters.service_is_ready():
            beta = Parameter("beta", value=float(content["beta"])).to_parameter_msg()
            self._parameters.call_async(SetParameters.Request(parameters=[beta]))
        elif content.get("call") in self._services:
            if content["call"] == names.ARM:
                self.arming.hear_request(time.monotonic(), visitor)
            self._call(content["call"])

    def _press(self, episode: object, is_fresh: bool) -> None:
        """`episode` is the one for which the page took presses."""
        if self._presses is None:
            return
        episodes = self._reports.latest.get("episodes", {})
        if is_fresh or episode == episodes.get("episode_for_press"):
            self._presses.publish(Bool(data=True))
        else:
            self._refuse("that press came when its episode was long over, so it does not count")

    def _overrule(self, is_success: bool, episode: object) -> None:
        """`episode` is the one that the page showed."""
        episodes = self._reports.latest.get("episodes", {})
        if episodes.get("running") and episode == episodes.get("episode"):
            self._overrulings.publish(Bool(data=is_success))
        else:
            self._refuse("that episode is over, so it can no longer be overruled")

    def _amend(self, change: dict[str, Any]) -> None:
        amendment = Amendment(
            int(change["number"]),
            outcome=bool(change["outcome"]) if "outcome" in change else None,
            removed=bool(change["removed"]) if "removed" in change else None,
        )
        if not (self._marks and self._takes and self._takes.has(amendment.number)):
            return
        if "recorder" in self._reports.stale(time.monotonic()):
            self._refuse("the recorder has stopped")
        else:
            self._marks.publish(String(data=amendment.mark()))

    def _call(self, service: str) -> None:
        client = self._services[service]
        if client.service_is_ready():
            client.call_async(Trigger.Request()).add_done_callback(self._on_answer)
        else:
            self._refuse(f"nothing offers {service}")

    def _on_answer(self, answer: Any) -> None:
        response = answer.result()
        self._refuse("" if response.success else response.message)

    def _refuse(self, reason: str) -> None:
        self._refusal = reason
        self._refused_at = time.monotonic()


def _target(content: dict[str, Any]) -> PoseStamped:
    target = PoseStamped()
    point = target.pose.position
    point.x, point.y, point.z = map(float, content["place"])
    turn = target.pose.orientation
    turn.w, turn.x, turn.y, turn.z = map(float, content.get("orientation") or (0, 0, 0, 0))
    return target


def _twist(content: dict[str, Any]) -> Twist:
    twist = Twist()
    twist.linear.x, twist.linear.y, twist.linear.z = map(float, content["velocity"])
    twist.angular.x, twist.angular.y, twist.angular.z = map(float, content.get("spin", (0, 0, 0)))
    return twist
