"""Who drives an arm that a policy runs on, and what a person who has taken it asks of it."""

import math
from collections.abc import Sequence

from arm_core.robot.kinematics import Kinematics
from arm_core.spaces.arm_interface import CLOSES_ABOVE, ArmInterface
from arm_core.spaces.layout import POSITION
from arm_core.support.arrays import Array
from arm_sim_bridge.teleop import hand_input
from arm_sim_bridge.teleop.idle_devices import GripperDevice, TargetDevice, is_meant
from arm_sim_bridge.teleop.steering import Steering

# For so long after the last input, the arm is still doing what was asked.
BRAKING_SECONDS = 0.3
GRIPPING_SECONDS = 1.0


class Takeover:
    """Input takes the arm while an episode runs. Only `release` gives it back, whatever ends.

    It takes input as `HandInput` does. Times are seconds of a monotonic clock.
    """

    def __init__(self, interface: ArmInterface, steering: Steering, may_turn: bool) -> None:
        """Without `may_turn` the hand keeps the start pose's orientation, as the policy's does."""
        self.is_taken = False
        self._interface = interface
        self._steering = steering
        self._may_turn = may_turn
        self._kinematics = Kinematics(interface.robot)
        self._input = hand_input.HandInput(1 / interface.rate)
        self._angles: Array | None = None  # the last that were observed, while an episode runs
        self._has_driven = False  # since the policy last did
        self._busy_until = -math.inf
        self._is_steered_by_twist = False
        self._twist_heard_at = -math.inf
        self._point_device = TargetDevice()
        self._pose_device = TargetDevice()
        self._gripper_device = GripperDevice()

    @property
    def gripper(self) -> float:
        """What was last asked of it, by either driver."""
        return self._input.gripper

    @property
    def is_in_episode(self) -> bool:
        return self._angles is not None

    def is_resting(self, now: float) -> bool:
        """Whether a person has the arm, and has left it standing."""
        return self.is_taken and now > self._busy_until and not self._input.is_active(now)

    # The episode.

    def begin_episode(self, observation: Array) -> None:
        """The arm is at its start pose, with the gripper open."""
        self._input.reset()
        self._let_go()
        self._has_driven = False
        self._busy_until = -math.inf
        self._look(observation)

    def end_episode(self) -> None:
        self._angles = None
        self._let_go()

    def action(self, now: float, observation: Array, policy_action: Array) -> Array | None:
        """The person's action (action_dim,) for this step, or None if the policy's holds."""
        self._look(observation)
        if not self.is_taken:
            self._has_driven = False
            if self._interface.has_gripper:
                self._input.grip(now, policy_action[-1])
            return None

        hand = self._hand()
        assert hand is not None
        if not self._has_driven:
            self._has_driven = True
            self._steering.forget()
            self._input.keep_orientation(hand[3:])
        place = self._input.aim(now, hand)
        if place is not None and not self._may_turn:
            place = place[:3]
        return self._steering.action(observation, place, self._input.gripper)

    # What a person does.

    def take(self, now: float, busy_seconds: float = BRAKING_SECONDS) -> None:
        self.is_taken = True
        self._busy_until = max(self._busy_until, now + busy_seconds)

    def release(self) -> None:
        self.is_taken = False
        self._let_go()

    def go_to(self, now: float, place: Array, orientation: Array | None = None) -> None:
        device = self._point_device if orientation is None else self._pose_device
        pose = hand_input.pose_of_message(place, orientation)
        target = None if pose is None else device.hear(now, pose, self._hand())
        if target is not None:
            self.take(now)
            self._is_steered_by_twist = False
            self._input.go_to(now, target[:3], target[3:] if len(target) > 3 else None)

    def steer(self, now: float, velocity: Array, spin: Array = hand_input.STILL) -> None:
        # The page lets go with one zero. A device that keeps sending them leaves others alone.
        is_single = now - self._twist_heard_at > hand_input.LAPSE_SECONDS
        self._twist_heard_at = now
        if self.is_in_episode and is_meant(velocity, spin):
            self.take(now)
            self._is_steered_by_twist = True
            self._input.steer(now, velocity, spin)
        elif self._is_steered_by_twist or is_single:
            self._stop_steering()

    def grip(self, now: float, value: float) -> None:
        if not math.isfinite(value):
            return
        gripper = float(value > CLOSES_ABOVE)
        is_news = self._gripper_device.is_news(now, gripper)
        if is_news and self.is_in_episode and gripper != self._input.gripper:
            self.take(now, GRIPPING_SECONDS)
            self._input.grip(now, gripper)

    def use_gamepad(self, now: float, axes: Sequence[float], buttons: Sequence[int]) -> set[int]:
        gripper_before = self._input.gripper
        newly_pressed = self._input.use_gamepad(now, axes, buttons)
        if not self._input.is_gamepad_held:
            if hand_input.HAND_BACK in newly_pressed:
                self.release()
        elif self.is_in_episode:
            self.take(now, BRAKING_SECONDS if self._input.is_active(now) else 0)
            if self._interface.has_gripper and self._input.gripper != gripper_before:
                self.take(now, GRIPPING_SECONDS)
        return newly_pressed

    def _stop_steering(self) -> None:
        self._is_steered_by_twist = False
        self._input.release()

    def _let_go(self) -> None:
        self._stop_steering()
        self._point_device.let_go()
        self._pose_device.let_go()

    def _look(self, observation: Array) -> None:
        self._angles = observation[self._interface.layout.columns[POSITION]]

    def _hand(self) -> Array | None:
        return None if self._angles is None else self._kinematics.hand_pose(self._angles)
