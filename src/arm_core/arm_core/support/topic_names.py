"""The relative names of one arm in real time. docs/topics.md describes each."""

COMMAND = "arm/command"
GRIPPER_COMMAND = "gripper/command"
GUARD_STATE, GUARD_FAULT = "guard/state", "guard/fault"
ARM, STOP, HOME = "guard/arm", "guard/stop", "guard/home"
SUCCESS, RESET = "task/success", "task/reset"
MARKS = "episode/marks"
TARGET, TWIST, GRIP, JOY = "teleop/target", "teleop/twist", "teleop/gripper", "joy"
TELEOP_STATE, RECORDER_STATE = "teleop/state", "recorder/state"
START, KEEP, DISCARD = "take/start", "take/keep", "take/discard"
KEEP_SUCCESS, KEEP_FAILURE = "take/keep_success", "take/keep_failure"
DIAGNOSTICS = "diagnostics"


def pose(name: str) -> str:
    return f"task/{name}"
