"""The lock-step protocol's messages. docs/topics.md describes the exchange."""

import re
from dataclasses import dataclass

from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

from arm_core.support.arrays import Array
from arm_sim_bridge.ros.messages import doubles, nanoseconds, set_time

STATE = "batch/state"
COMMAND = "batch/command"
SUCCESS = "batch/success"
QOS = QoSProfile(depth=10)

FINISHED = "finished"
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Patience:
    """How many seconds one side waits for the other.

    They are counted in polls, so that Ctrl-Z or a sleeping laptop is no fault.
    """

    start: float  # for the first answer
    silence: float  # for each later one


NEARBY = Patience(start=60, silence=2.5)
REMOTE = Patience(start=600, silence=20)


def stamp_of(message: JointState) -> int:
    """Nanoseconds."""
    return nanoseconds(message.header.stamp)


def write(message: JointState, stamp: int, field: str, rows: Array) -> JointState:
    """Fill a message in place, which takes a tenth of the time that making one does."""
    set_time(message.header.stamp, stamp)
    setattr(message, field, doubles(rows))
    return message


def reset_request(seed: int, arms: int) -> str:
    return f"reset seed={seed} arms={arms}"


def parse_reset(frame_id: str) -> tuple[int, int] | None:
    """The seed and the number of arms, if `frame_id` asks for a reset."""
    match = re.fullmatch(r"reset seed=(\d+) arms=(\d+)", frame_id)
    return (int(match[1]), int(match[2])) if match else None
