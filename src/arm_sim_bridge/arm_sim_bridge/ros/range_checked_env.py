"""A guarded arm whose episodes begin only in a scene that its policy knows."""

import math
import time
from collections.abc import Mapping

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.policy.start_ranges import StartRange, start_problem
from arm_core.rollouts.environment import Ready
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import GRIPPER
from arm_core.support import topic_names as names
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.safety.guard import Mode
from arm_sim_bridge.safety.terminal import say

LOOK_SECONDS = 0.1
MAY_HOLD_ABOVE = 0.1  # the gripper's closure
REWORD_AFTER = 0.05  # m that a pose has moved. Noise alone must not repeat the message.


class RangeCheckedEnv(RealtimeEnv):
    """If a person sets the scene, the guard cannot be armed until it is in range.

    If a service does, the scene is known only after arming, and the guard is then disarmed.
    """

    def __init__(
        self,
        node: Node,
        executor: SingleThreadedExecutor,
        stop: StopRequest,
        interface: ArmInterface,
        horizon: int | None,
        ranges: Mapping[str, StartRange],
    ) -> None:
        super().__init__(node, executor, stop, interface, horizon, guarded=True)
        self.refused_scenes = 0
        self._ranges = ranges
        self._was_refused = False
        self._looked_at = -math.inf
        self._arming_problem: str | None = None
        self._described_poses = np.zeros(0)

    def _prepare(self, ready: Ready) -> bool:
        if not super()._prepare(ready):
            return False
        problem = self._range_problem()
        self._was_refused = problem is not None
        if problem:
            self.refused_scenes += 1
            self.halt(problem)  # A person's hands go into the scene next.
            if self._resets.service_is_ready():
                say(f"Not started. Put the scene right, or arming calls {names.RESET} again.")
        return problem is None

    def _await_arm(self) -> None:
        if self.stopped and self._arming_problem:
            # Why the arm stopped must not wait until the scene has been set.
            say(f"Disarmed: {self.stopped}.")
        super()._await_arm()

    def _reset_scene(self) -> bool:
        """A scene that a person has just put right is left as it is."""
        if self._was_refused and not self.problem and self._range_problem() is None:
            return True
        return super()._reset_scene()

    def _sensor_problem(self) -> str | None:
        problem = super()._sensor_problem()
        if problem or self.link.mode != Mode.DISARMED:
            self._arming_problem = None
            self._looked_at = -math.inf
            return problem
        if time.monotonic() - self._looked_at > LOOK_SECONDS:
            self._looked_at = time.monotonic()
            self._look_before_arming()
        return self._arming_problem

    def _look_before_arming(self) -> None:
        fields = self.layout.split(self._sensors.observation())
        # Only arming opens the gripper, and until then nobody could take the object out of it.
        may_hold = GRIPPER in fields and fields[GRIPPER].item() > MAY_HOLD_ABOVE
        problem = None if may_hold or self._resets.service_is_ready() else self._range_problem()
        poses = np.concatenate([fields[name] for name in self._ranges])
        is_old_news = problem and self._arming_problem
        if not (is_old_news and np.abs(poses - self._described_poses).max() < REWORD_AFTER):
            self._arming_problem = problem
            self._described_poses = poses

    def _range_problem(self) -> str | None:
        return start_problem(self._ranges, self.layout, self._sensors.observation())
