"""Listen to each of a task's poses, to measure its tracker."""

import math

import numpy as np
from rclpy.node import Node

from arm_core.spaces.arm_interface import ArmInterface
from arm_sim_bridge.ros.pose_sensors import PoseSensors
from arm_sim_bridge.safety.tracker_check import TrackerMeter, TrackerQuality


class TrackerMeters:
    """`now` is in seconds of the monotonic clock."""

    def __init__(self, node: Node, interface: ArmInterface) -> None:
        self._poses = PoseSensors(node, interface, guarded=False, timeout=math.inf)
        followers = self._poses.followers.items()
        self._meters = {name: TrackerMeter(follower.watch) for name, follower in followers}
        self._clock_offsets: list[float] = []  # s

    def set_clock(self, now: float, stamp: int) -> None:
        """A joint state with this stamp, in ns, has just come."""
        self._poses.set_clock(now, stamp)
        self._clock_offsets.append(stamp / 1e9 - now)

    def sample(self, now: float) -> None:
        """Call after each spin."""
        self._poses.poll(now)
        for meter in self._meters.values():
            meter.sample()

    def qualities(self) -> dict[str, TrackerQuality]:
        """Of the poses that were heard often enough."""
        offset = float(np.median(self._clock_offsets)) if self._clock_offsets else None
        qualities = {name: meter.quality(offset) for name, meter in self._meters.items()}
        return {name: quality for name, quality in qualities.items() if quality}
