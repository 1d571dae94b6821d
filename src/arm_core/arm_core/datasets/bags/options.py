"""What a user can say about a bag."""

from dataclasses import dataclass

from arm_core.layout import Layout
from arm_core.robot import RobotProfile


@dataclass(frozen=True)
class BagOptions:
    joints: tuple[str, ...] = ()
    robot: RobotProfile | None = None  # with `layout`, to which the bag is then resampled
    layout: Layout | None = None
    split: float | None = None  # s of rest that part two episodes
    cuts: tuple[tuple[float, float], ...] = ()  # s from the first joint state
