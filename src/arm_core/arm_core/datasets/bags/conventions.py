"""What the names of topics and joints say, by the usual conventions of ROS."""

import re
from collections.abc import Callable, Iterable

COMMAND_WORDS = {"command", "commands", "commanded", "cmd", "ctrl", "target", "targets", "setpoint"}
FORCE_WORDS = {"torque", "torques", "effort", "efforts", "currents"}
UNMEASURED_WORDS = COMMAND_WORDS | FORCE_WORDS | {"desired", "goal", "reference", "error"}
"""In the last part of its name, these say that a `JointState` topic holds no measured angles."""
LEADER_WORDS = {"leader", "master", "gello"}
OTHER_ARM_WORDS = LEADER_WORDS | {"ghost", "fake", "preview", "planned", "planner", "planning"}
"""These say that a topic is not of the arm that does the work."""

GRIPPER_JOINT = re.compile("finger|gripper|jaw|knuckle|claw|thumb|drive_joint", re.IGNORECASE)
WHEEL_JOINT = re.compile("wheel|caster", re.IGNORECASE)
GRIPPER_WORDS = {"gripper", "hand", "finger", "fingers", "jaw", "claw", "robotiq"}
FEWEST_ARM_JOINTS = 3  # Fewer are a gripper, a head or a rail.


def words_of(name: str) -> list[str]:
    """`/left_arm/joint_states` gives left, arm, joint and states."""
    return re.findall("[a-z0-9]+", name.lower())


def has_word(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def shared_words(first: str, second: str) -> int:
    """With how many words two names begin alike."""
    count = 0
    for one, other in zip(words_of(first), words_of(second), strict=False):
        if one != other:
            break
        count += 1
    return count


def is_named(topic: str, relative_name: str) -> bool:
    """Whether a topic has this name, in any namespace."""
    return f"/{topic}".endswith(f"/{relative_name.lstrip('/')}")


def is_measured(topic: str) -> bool:
    return not has_word(topic.rpartition("/")[2], UNMEASURED_WORDS)


def is_controllers_input(topic: str) -> bool:
    """Whether a topic is named as ros_control and ros2_control name a controller's commands."""
    return topic.endswith(("/commands", "/command"))


def is_gripper_joint(joint: str) -> bool:
    return GRIPPER_JOINT.search(joint) is not None


def arm_joints(joints: Iterable[str]) -> list[str]:
    return [name for name in joints if not (is_gripper_joint(name) or WHEEL_JOINT.search(name))]


def prefer[T](choices: list[T], *tests: Callable[[T], bool]) -> list[T]:
    """Narrow the choices by each test in turn, passing over a test that none would pass."""
    for test in tests:
        choices = [choice for choice in choices if test(choice)] or choices
    return choices
