"""What a user can say about a bag."""

from dataclasses import dataclass

from arm_core.datasets.cameras import Cameras
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.layout import Layout


@dataclass(frozen=True)
class BagOptions:
    joints: tuple[str, ...] = ()
    robot: RobotProfile | None = None  # the arm for which the bag is resampled
    layout: Layout | None = None  # a task's. With only a robot, the bag decides about the gripper.
    split: float | None = None  # s of rest that part two episodes
    cuts: tuple[tuple[float, float], ...] = ()  # s from the first joint state
    state_topic: str | None = None  # the arm's, where several topics could be
    command_topics: tuple[str, ...] = ()  # the only ones from which actions are taken
    cameras: Cameras = None
