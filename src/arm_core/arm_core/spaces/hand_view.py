"""An arm as a policy with hand actions sees it: without joints, so that any arm looks the same."""

from collections import deque

import numpy as np

from arm_core.robot.kinematics import Kinematics, pose_of
from arm_core.robot.other_arms import gripper_mismatches, start_mismatches
from arm_core.robot.profile import Gripper, RobotProfile
from arm_core.spaces.actions.hand_delta import HandDelta, HandPoseDelta
from arm_core.spaces.arm_interface import ArmInterface, finger_gap
from arm_core.spaces.fields import Field
from arm_core.spaces.gripping import is_gripping, is_gripping_in_demo, steps_to_watch
from arm_core.spaces.layout import GRIPPER, HAND, POSITION, VELOCITY, Layout
from arm_core.support.arrays import Array

HAND_VELOCITY = "hand_velocity"  # in m/s, and then in rad/s if the hand turns
GRIPPING = "gripping"  # 1 if the fingers have stopped on something, and else 0


def suits_hand_actions(robot: RobotProfile) -> bool:
    """Whether they are the default. With fewer than six joints a hand cannot go as it is told."""
    return robot.takes_positions and len(robot.joints) >= 6


def hand_layout(arm: Layout, turns: bool) -> Layout:
    """The policy's layout on an arm of this one. With `turns`, its actions turn the hand too."""
    is_oriented = turns or HAND in arm.oriented
    width = 6 if turns else 3
    fields = [field for field in arm.fields if field.name not in (POSITION, VELOCITY, HAND)]
    fields.append(Field.pose(HAND) if is_oriented else Field.position(HAND))
    fields.append(Field.vector(HAND_VELOCITY, width))
    if GRIPPER in arm.columns:
        fields.append(Field.vector(GRIPPING, 1))
    kind = HandPoseDelta if turns else HandDelta
    return Layout(tuple(fields), width + (GRIPPER in arm.columns), kind.name, arm.rate)


def hand_mismatches(
    layout: Layout, trained_on: RobotProfile, arm: Layout, robot: RobotProfile
) -> list[str]:
    """Why a policy of this `layout` cannot move the hand of `robot`, whose layout is `arm`."""
    wrong = [
        f"it observes {field.name} as a {field.kind}, which is not offered"
        for field in map(layout.field, layout.widths)
        if field.name not in (HAND, HAND_VELOCITY, GRIPPING)
        and arm.widths.get(field.name) != layout.widths[field.name]
    ]
    if GRIPPER in arm.columns and GRIPPER not in layout.columns:
        wrong.append("the task needs a gripper, which it does not work")
    if arm.rate != layout.rate:
        wrong.append(f"rate in Hz is {layout.rate}, not {arm.rate}")
    if len(robot.joints) < min(len(trained_on.joints), 6):
        wrong.append(f"with {len(robot.joints)} joints the hand cannot move as in training")
    wrong += start_mismatches(robot, trained_on, turns=HAND in layout.oriented)
    if GRIPPER in layout.columns and robot.gripper:
        wrong += gripper_mismatches(robot, trained_on)
    return wrong


def closure_on(gripper: Gripper, robot: RobotProfile, closures: Array) -> Array:
    """What `gripper` would report for the gap between the fingers at `robot`'s `closures`."""
    fingers = gripper.fingers
    return fingers.closure_at((fingers.opening - finger_gap(robot, closures)) / 2)


class HandView:
    """Between an arm's layout and a policy's. Arrays are (..., width)."""

    def __init__(self, arm: ArmInterface, layout: Layout, gripper: Gripper | None = None) -> None:
        """`gripper` is the one with which the policy learned, if that was on another arm."""
        self.arm = arm
        self.layout = layout
        self._hand = ArmInterface(layout, arm.robot)
        self.lowest = self._hand.lowest
        self.highest = self._hand.highest
        self._kinematics = Kinematics(arm.robot)
        self._trained_gripper = gripper
        self._recent_closures: deque[Array] = deque(maxlen=steps_to_watch(arm.rate))

    def reset(self) -> None:
        """Call at the start of each episode."""
        self._recent_closures.clear()

    def observe(self, arm_observations: Array) -> Array:
        """For the next step of the episode."""
        fields = self._fields(arm_observations)
        if GRIPPING in self.layout.columns:
            self._recent_closures.append(fields[GRIPPER].copy())
            fields[GRIPPING] = is_gripping(np.array(self._recent_closures), self.arm.rate)[-1]
        return self.layout.join(fields)

    def observe_episode(self, arm_observations: Array, is_demo: bool = False) -> Array:
        """For all of its steps at once, (steps, ..., width)."""
        fields = self._fields(arm_observations)
        if GRIPPING in self.layout.columns:
            find_grips = is_gripping_in_demo if is_demo else is_gripping
            fields[GRIPPING] = find_grips(fields[GRIPPER][..., 0], self.arm.rate)[..., None]
        return self.layout.join(fields)

    def _fields(self, arm_observations: Array) -> dict[str, Array]:
        fields = self.arm.layout.split(arm_observations)
        frame, jacobian = self._kinematics.hand_frame_and_jacobian(fields[POSITION])
        fields[HAND] = pose_of(frame) if HAND in self.layout.oriented else frame[..., :3, 3]
        velocity = (jacobian @ fields[VELOCITY][..., None])[..., 0]
        fields[HAND_VELOCITY] = velocity[..., : self.layout.widths[HAND_VELOCITY]]
        if self._trained_gripper and GRIPPER in fields:
            fields[GRIPPER] = closure_on(self._trained_gripper, self.arm.robot, fields[GRIPPER])
        return fields

    def arm_actions(self, actions: Array, arm_observations: Array) -> Array:
        return self._convert(actions, arm_observations, self._hand, self.arm)

    def hand_actions(self, arm_actions: Array, arm_observations: Array) -> Array:
        return self._convert(arm_actions, arm_observations, self.arm, self._hand)

    def _convert(
        self, actions: Array, arm_observations: Array, source: ArmInterface, to: ArmInterface
    ) -> Array:
        angles = arm_observations[..., self.arm.layout.columns[POSITION]].astype(np.float64)
        return to.action(*source.command(actions, angles), angles)
