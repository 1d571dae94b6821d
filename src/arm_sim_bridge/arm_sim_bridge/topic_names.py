"""The relative names of one arm in real time. docs/topics.md describes each."""

COMMAND = "arm/command"
GRIPPER_COMMAND = "gripper/command"
GUARD_STATE, GUARD_FAULT = "guard/state", "guard/fault"
ARM, STOP, HOME = "guard/arm", "guard/stop", "guard/home"
SUCCESS, RESET = "task/success", "task/reset"


def pose(name: str) -> str:
    return f"task/{name}"
