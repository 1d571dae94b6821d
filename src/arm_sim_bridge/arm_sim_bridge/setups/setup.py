"""The set-up: the task, the robot, the layout, and where the arm is.

A job resolves it once, from its options, and hands it down.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from arm_core.policy.origin import Origin
from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.rollouts import Environment
from arm_core.rollouts.tracker_errors import WithTrackerErrors
from arm_core.rollouts.variation import Variation
from arm_core.spaces.arm_interface import ArmInterface, arm_layout, robot_mismatches
from arm_core.spaces.hand_view import HandView, hand_layout
from arm_core.spaces.layout import HAND, Layout
from arm_core.support.errors import InputError
from arm_core.support.lookup import (
    DEFAULT_ROBOT,
    STANDIN,
    is_gymnasium_id,
    profile_name,
    profile_path,
)
from arm_core.support.trust import require_trust
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv, GymnasiumTask
from arm_sim_bridge.setups.task_loading import give_arm, load_task

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task


class Place(StrEnum):
    """Where the arm is. The stand-in and hardware are reached through the guard."""

    SIMULATED = "the simulator"
    STANDIN = "the stand-in"
    HARDWARE = "the real arm"


@dataclass(frozen=True)
class ArmSetup:
    """On hardware that is not its own arm, a task gives only its poses, rate and horizon."""

    task: "Task | None"
    robot: RobotProfile
    robot_path: Path
    layout: Layout
    place: Place

    @property
    def task_name(self) -> str | None:
        return self.task.name if self.task else None

    @property
    def is_guarded(self) -> bool:
        return self.place != Place.SIMULATED

    @property
    def has_other_arm(self) -> bool:
        """Whether the task has been given an arm in place of its own."""
        return self.task is not None and bool(self.task.other_arm)

    @property
    def can_simulate(self) -> bool:
        if not (self.task and self.task.has_scene and self._has_tasks_row):
            return False
        return all(camera.name in self.task.camera_mounts for camera in self.layout.cameras)

    @property
    def _has_tasks_row(self) -> bool:
        return self.task is not None and self.layout.with_cameras(()) == self.task.layout

    @cached_property
    def interface(self) -> ArmInterface:
        return ArmInterface(self.layout, self.robot)

    def with_layout(self, layout: Layout) -> "ArmSetup":
        """For a policy that observes less than the task offers, or more than a bare arm does."""
        return replace(self, layout=layout)

    def with_cameras(self, names: Sequence[str], size: int | None = None) -> "ArmSetup":
        """With these of the task's simulated cameras, whose pictures are `size` pixels wide."""
        assert self.task
        return self.with_layout(self.layout.with_cameras(self.task.camera_fields(names, size)))

    def seeing(self, layout: Layout) -> "ArmSetup":
        """With the cameras of a policy's or of demos' `layout`, at their sizes."""
        return self.with_layout(self.layout.with_cameras(layout.cameras))

    def without_tracker(self) -> "ArmSetup":
        """With no pose but the hand's, for a learner that has cameras."""
        tracked = set(self.layout.located) - {HAND}
        fields = tuple(field for field in self.layout.fields if field.name not in tracked)
        return self.with_layout(replace(self.layout, fields=fields))

    def require_hand(self) -> None:
        if not self.robot.takes_positions:
            cause = "that arm takes torques, and hand actions need one that takes positions"
            raise InputError(f"{self.robot_path.stem}: {cause}. Leave out --actions.")

    def hand_view(self, turns: bool) -> HandView:
        return HandView(self.interface, hand_layout(self.layout, turns))

    def origin(self, has_hand_actions: bool) -> Origin:
        """What a policy that is trained here stores of it."""
        is_other_arm = self.has_other_arm or not self._has_tasks_row
        origin = Origin(profile_name(self.robot_path), is_other_arm)
        if has_hand_actions:
            return replace(origin, robot=self.robot, arm_layout=self.layout)
        return origin

    def with_tracker_errors(self, env: Environment, variation: Variation) -> Environment:
        return WithTrackerErrors(env, variation, self.interface.measured_poses)

    def simulate(
        self, arms: int, threads: int = 0, variation: Variation | None = None
    ) -> Environment:
        """It measures the truth. `with_tracker_errors` adds the rest of a `variation`."""
        # Imported here, because a Gymnasium task may need an older MuJoCo than ours.
        from arm_sim_bridge.sim.environment import SimulatedArms

        assert self.task
        return SimulatedArms(self.task, arms, threads, variation, self.layout.cameras)

    def check_runnable(self) -> None:
        """Refuse a set-up whose arm cannot be commanded. Demos can be read for any."""
        if self.is_guarded and not self.robot.takes_positions:
            raise InputError(
                f"{self.robot_path.stem}: that arm takes torques, and --robot sends position "
                "targets only. Use a task such as franka_push."
            )
        if self.task and self.place != Place.HARDWARE:
            self.task.require_scene()
        wrong = robot_mismatches(self.layout, self.robot)
        if wrong:
            raise InputError(f"{self.robot_path.stem}: {'; '.join(wrong)}. Choose another --task.")


@dataclass(frozen=True)
class GymnasiumSetup:
    """Anyone's environment. It has no robot of ours, and runs only in this process."""

    task: GymnasiumTask
    can_simulate = True

    @property
    def task_name(self) -> str:
        return self.task.name

    @property
    def layout(self) -> Layout:
        return self.task.layout

    def seeing(self, layout: Layout) -> "GymnasiumSetup":
        if layout.cameras:
            cause = "cameras are simulated only in our own tasks"
            raise InputError(f"{self.task_name}: {cause}. Use one such as franka_push.")
        return self

    def simulate(self, arms: int, threads: int = 0) -> Environment:
        """It has one arm, however many are asked for."""
        return GymnasiumEnv(self.task)

    def origin(self, has_hand_actions: bool) -> Origin:
        return Origin()


type Setup = ArmSetup | GymnasiumSetup


def resolve_setup(
    task_name: str | None, robot_name: str | None = None, arm_name: str | None = None
) -> Setup:
    """From `--task`, which may be a Gymnasium id, `--robot` and `--arm`."""
    if task_name is None or not is_gymnasium_id(task_name):
        return resolve_arm(task_name, robot_name, arm_name)
    if robot_name or arm_name:
        option = "--robot" if robot_name else "--arm"
        raise InputError(f"{task_name} is not run on an arm. Leave out {option}.")
    require_trust(task_name)
    return GymnasiumSetup(GymnasiumTask(task_name))


def resolve_arm(
    task_name: str | None, robot_name: str | None = None, arm_name: str | None = None
) -> ArmSetup:
    """From `--task`, `--robot` and `--arm`, which is simulated in place of the task's own."""
    if not (task_name or robot_name or arm_name):
        remedy = "Name one with --task, or an arm with --arm or --robot."
        raise InputError(f"There is no task to simulate. {remedy}")
    names_profile = robot_name not in (None, STANDIN)
    if names_profile and arm_name:
        raise InputError(f"--robot {robot_name} names the arm already. Leave out --arm.")
    task = None if task_name is None else load_task(task_name)

    own_name = task.robot_name if task else DEFAULT_ROBOT
    path = profile_path((robot_name if names_profile else arm_name) or own_name)
    is_tasks_own = task is not None and path == profile_path(own_name)
    robot = task.robot if task and is_tasks_own else load_robot(str(path))
    place = Place.SIMULATED if robot_name is None else Place.STANDIN
    if names_profile and robot.hardware:
        place = Place.HARDWARE
    elif task and not is_tasks_own:
        task = give_arm(task, path, robot)

    layout = task.layout_on(robot) if task else arm_layout(robot)
    return ArmSetup(task, robot, path, layout, place)
