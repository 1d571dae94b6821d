"""Find the commands in a bag that can serve as actions."""

from dataclasses import dataclass
from functools import cached_property

from arm_core.datasets.bags.streams import JOINTS, ROW, Stream
from arm_core.datasets.bags.timeline import Timeline, usual_rate
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_core.support.topic_names import COMMAND

MEANINGS = ("position", "effort")
FEWEST_JOINTS = 3  # a command to fewer is to a gripper


@dataclass(frozen=True)
class Commands:
    stream: Stream
    times: Array  # of the state that each answers
    meaning: str  # position (targets), effort, or unknown
    joints: tuple[str, ...]

    @cached_property
    def rate(self) -> float:
        return usual_rate(self.times)

    @property
    def values(self) -> Array:
        return self.stream.columns["data" if self.stream.kind == ROW else self.meaning]


def find_commands(
    streams: list[Stream], timeline: Timeline, robot: RobotProfile | None
) -> Commands | None:
    """Ours, which say what state they answer; or else the busiest topic that suits the robot."""
    found = [c for stream in streams if len(stream) > 1 and (c := _read(stream, timeline, robot))]
    return max(found, key=lambda c: (c.stream.is_named(COMMAND), len(c.stream)), default=None)


def _read(stream: Stream, timeline: Timeline, robot: RobotProfile | None) -> Commands | None:
    joints, fewest = stream.names, min(FEWEST_JOINTS, len(timeline.joints))
    meaning: str | None = next((name for name in MEANINGS if name in stream.columns), None)
    if stream.kind == ROW:
        width = stream.columns["data"].shape[1]
        if robot is None:
            meaning = "unknown" if width >= fewest else None
        elif width == len(timeline.joints):
            # It names no joints, so its topic must say what it holds, in the profile's order.
            joints = timeline.joints
            meaning = next((name for name in MEANINGS if name in stream.topic), None)
    elif (stream.kind == JOINTS and "command" not in stream.topic) or len(
        set(joints) & set(timeline.joints)
    ) < fewest:
        return None
    if robot and meaning != ("position" if robot.takes_positions else "effort"):
        return None
    if meaning is None or (meaning == "effort" and not set(joints) >= set(timeline.joints)):
        return None
    sent = timeline.times_of(stream, stamped=stream.is_named(COMMAND))
    times = timeline.state_times(sent.clip(timeline.times[0]))
    return Commands(stream, times, meaning, joints) if times[-1] > times[0] else None
