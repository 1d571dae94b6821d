"""Where a profile says that each pose comes from."""

import importlib.util
from collections.abc import Iterable

from arm_core.robot.profile import RobotProfile
from arm_core.support import topic_names
from arm_core.support.errors import InputError
from arm_core.transforms.log import frame_name

SIMULATED = "/sim/"
NO_TF2_MSGS = (
    "/tf cannot be read without tf2_msgs. Source a ROS that has it (the package "
    "ros-$ROS_DISTRO-tf2-msgs), or publish the pose as a PoseStamped in the base frame"
)


def may_use_tf(topic: str) -> bool:
    """`topic` is any of the arm's, in full. /tf is the real cell's, and no simulated arm's."""
    return not topic.startswith(SIMULATED)


def named_frame(robot: RobotProfile, name: str) -> str | None:
    """The frame that the profile gives for a pose. It then comes before the pose's topic."""
    return frame_name(robot.frames[name]) if name in robot.frames else None


def has_tf2_msgs() -> bool:
    """The wheels of ROS lack it."""
    return importlib.util.find_spec("tf2_msgs") is not None


def require_tf2_msgs(robot: RobotProfile, poses: Iterable[str]) -> None:
    """Refuse a real arm whose profile names a frame for one of these poses, if TF is unreadable."""
    for name in poses:
        if name in robot.frames and not has_tf2_msgs():
            raise InputError(f"'{name}' is the frame {robot.frames[name]!r}, and {NO_TF2_MSGS}.")


def default_frame(robot: RobotProfile, name: str) -> str | None:
    """The frame that stands for a pose if nothing publishes its topic: that of its own name.

    There is none where the profile has said that the pose comes from elsewhere.
    """
    is_remapped = any(topic.endswith(topic_names.pose(name)) for topic in robot.remap)
    return None if is_remapped or name in robot.frames else name
