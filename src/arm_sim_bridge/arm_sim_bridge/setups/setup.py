"""The set-up: the task, the robot, the layout, and where the arm is.

A job resolves it once, from its options, and hands it down.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.rollouts import Environment
from arm_core.spaces.arm_interface import ArmInterface, arm_layout, robot_mismatches
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError
from arm_core.support.lookup import DEFAULT_ROBOT, STANDIN, is_gymnasium_id, profile_path
from arm_core.support.trust import require_trust
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv, GymnasiumTask
from arm_sim_bridge.setups.task_loading import load_task

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task


class Place(StrEnum):
    """Where the arm is. The stand-in and hardware are reached through the guard."""

    SIMULATED = "the simulator"
    STANDIN = "the stand-in"
    HARDWARE = "the real arm"


@dataclass(frozen=True)
class ArmSetup:
    """With another robot than its own, a task gives only its poses, its rate and its horizon."""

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
    def can_simulate(self) -> bool:
        return self.task is not None and self.task.has_scene and self.layout == self.task.layout

    @cached_property
    def interface(self) -> ArmInterface:
        return ArmInterface(self.layout, self.robot)

    def with_layout(self, layout: Layout) -> "ArmSetup":
        """For a policy that observes less than the task offers, or more than a bare arm does."""
        return replace(self, layout=layout)

    def simulate(self, arms: int, threads: int = 0) -> Environment:
        # Imported here, because a Gymnasium task may need an older MuJoCo than ours.
        from arm_sim_bridge.sim.environment import SimulatedArms

        assert self.task
        return SimulatedArms(self.task, arms, threads)

    def check_runnable(self) -> None:
        """Refuse a set-up whose arm cannot be commanded. Demos can be read for any."""
        if self.is_guarded and not self.robot.takes_positions:
            raise InputError(
                f"{self.robot_path.stem}: that arm takes torques, and --robot sends position "
                "targets only. Use a task such as franka_push."
            )
        if self.place != Place.HARDWARE:
            if self.task:
                self.task.require_scene()
            if self.robot != (self.task.robot if self.task else load_robot(DEFAULT_ROBOT)):
                remedy = "For a real arm, add 'hardware: true'."
                raise InputError(f"{self.robot_path}: is not the task's robot. {remedy}")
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

    def simulate(self, arms: int, threads: int = 0) -> Environment:
        """It has one arm, however many are asked for."""
        return GymnasiumEnv(self.task)


type Setup = ArmSetup | GymnasiumSetup


def resolve_setup(task_name: str | None, robot_name: str | None = None) -> Setup:
    """From `--task`, which may be a Gymnasium id, and `--robot`."""
    if task_name is None or not is_gymnasium_id(task_name):
        return resolve_arm(task_name, robot_name)
    if robot_name is not None:
        raise InputError(f"{task_name} is not run on an arm. Leave out --robot.")
    require_trust(task_name)
    return GymnasiumSetup(GymnasiumTask(task_name))


def resolve_arm(task_name: str | None, robot_name: str | None = None) -> ArmSetup:
    """From `--task` and `--robot`. Without a robot, the task's own is simulated."""
    if task_name is None and robot_name is None:
        remedy = "Name one with --task, or an arm with --robot."
        raise InputError(f"There is no task to simulate. {remedy}")
    task = None if task_name is None else load_task(task_name)

    if robot_name is None or robot_name == STANDIN:
        path = profile_path(task.robot_name if task else DEFAULT_ROBOT)
        robot = task.robot if task else load_robot(str(path))
        place = Place.SIMULATED if robot_name is None else Place.STANDIN
    else:
        path = profile_path(robot_name)
        robot = load_robot(str(path))
        place = Place.HARDWARE if robot.hardware else Place.STANDIN

    layout = task.layout_on(robot) if task else arm_layout(robot)
    return ArmSetup(task, robot, path, layout, place)
