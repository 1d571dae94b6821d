"""The lock-step protocol's messages. docs/reference/topics.md describes the exchange."""

import json
import re
from dataclasses import dataclass

from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

from arm_core.rollouts.variation import Variation
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.settings_files import parse, to_plain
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


def reset_request(seed: int, arms: int, variation: Variation | None = None) -> str:
    request = f"reset seed={seed} arms={arms}"
    return f"{request} vary={json.dumps(to_plain(variation))}" if variation else request


def parse_reset(frame_id: str) -> tuple[int, int, Variation | None] | None:
    """The seed, the number of arms and any variation, if `frame_id` asks for a reset."""
    match = re.fullmatch(r"reset seed=(\d+) arms=(\d+)(?: vary=(\{.*\}))?", frame_id)
    if match is None:
        return None
    try:
        variation = parse(Variation, json.loads(match[3]), "vary") if match[3] else None
    except json.JSONDecodeError as error:
        raise InputError("Its 'vary' is no JSON.") from error
    return int(match[1]), int(match[2]), variation
