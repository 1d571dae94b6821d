"""Listen to cameras."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from arm_core.pictures.messages import decode_message, message_size
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_sim_bridge.ros.camera_topics import PictureSubscription
from arm_sim_bridge.ros.messages import nanoseconds
from arm_sim_bridge.safety.camera_watch import CameraSizes, CameraWatch, Frame

MATCH_SECONDS = 0.3


class CameraSensors:
    def __init__(
        self,
        node: Node,
        robot: RobotProfile,
        sizes: CameraSizes,
        state_stamp: Callable[[], int] = lambda: -1,
        least_patience: float = 0.0,
    ) -> None:
        """`state_stamp` gives the newest joint state's. `least_patience` raises each max_delay."""
        self.watches: dict[str, CameraWatch] = {}
        self._state_stamp = state_stamp
        self._subscriptions: dict[str, PictureSubscription] = {}
        self._matched_at = -math.inf
        for name, size in sizes.items():
            camera = robot.camera(name)
            subscription = PictureSubscription(node, camera, partial(self._on_picture, name))
            self._subscriptions[name] = subscription
            max_delay = max(camera.max_delay, least_patience)
            self.watches[name] = CameraWatch(name, subscription.topic, max_delay, size)

    def poll(self, now: float) -> None:
        """Find drivers that have appeared. `now` is in seconds of the monotonic clock."""
        if now - self._matched_at < MATCH_SECONDS:
            return
        self._matched_at = now
        for name, subscription in self._subscriptions.items():
            self.watches[name].why_silent = subscription.match_drivers() or "is silent"

    def problems(self, state_stamp: int | None) -> list[str]:
        found = [watch.problem(state_stamp) for watch in self.watches.values()]
        return [problem for problem in found if problem]

    def sound_messages(self, state_stamp: int) -> dict[str, Any]:
        """The newest of each camera that has no problem."""
        sound = [watch for watch in self.watches.values() if not watch.problem(state_stamp)]
        return {watch.name: watch.frame_at(watch.stamp).message for watch in sound}

    def picture(self, name: str, stamp: int) -> Array | None:
        """The one for a state of that stamp, as RGB (height, width, 3). None if it is damaged."""
        watch = self.watches[name]
        try:
            return decode_message(watch.frame_at(stamp).message)
        except InputError as error:
            watch.reject(_as_flaw(error))
            return None

    def _on_picture(self, name: str, message: Any) -> None:
        watch = self.watches[name]
        try:
            size = message_size(message)
            # A camera is believed once a picture of it decodes, which also loads the decoder.
            if watch.problem(None):
                decode_message(message)
        except InputError as error:
            watch.reject(_as_flaw(error))
            return
        watch.take(Frame(nanoseconds(message.header.stamp), message), size, self._state_stamp())


def _as_flaw(error: InputError) -> str:
    return str(error).removesuffix(".")
