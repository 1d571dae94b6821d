"""What a kind of action decides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array


class ActionKind(ABC):
    """The arm's part of an action, on one robot. A gripper's value may follow it.

    Arrays are (..., width), for any number of arms or steps. `angles` are those that were
    observed before the action, in rad.
    """

    name: ClassVar[str]
    commands_positions: ClassVar[bool]
    """Whether its commands are target angles in rad. If not, they are torques in Nm."""
    moves_hand: ClassVar[bool] = False
    """Whether it is a motion of the hand, which means the same on any arm."""
    least_scale: ClassVar[float]
    """In its own unit. Networks scale actions by their spread in the demos, or at least by this."""

    def __init__(self, robot: RobotProfile) -> None:
        self._robot = robot

    @abstractmethod
    def bounds(self) -> Array:
        """The largest magnitude of each value."""

    @abstractmethod
    def to_command(self, actions: Array, angles: Array) -> Array:
        """A command for each joint."""

    @abstractmethod
    def from_command(self, commands: Array, angles: Array) -> Array:
        """The inverse of `to_command`."""
