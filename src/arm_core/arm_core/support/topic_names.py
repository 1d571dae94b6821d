"""The relative names of one arm in real time. docs/reference/topics.md describes each."""

COMMAND = "arm/command"
GRIPPER_COMMAND = "gripper/command"
DIAGNOSTICS = "diagnostics"

GUARD_STATE = "guard/state"
GUARD_FAULT = "guard/fault"
ARM = "guard/arm"
STOP = "guard/stop"
HOME = "guard/home"
PAGE_HEARTBEAT = "page/heartbeat"

# TF's topics are shared by every namespace.
TF = "/tf"
TF_STATIC = "/tf_static"

SUCCESS = "task/success"
OVERRULE = "task/overrule"
RESET = "task/reset"

TARGET = "teleop/target"
TARGET_POSE = "teleop/target_pose"
TWIST = "teleop/twist"
GRIP = "teleop/gripper"
JOY = "joy"
TELEOP_STATE = "teleop/state"
TAKE_OVER = "teleop/take_over"
RELEASE = "teleop/release"
TAKEOVER_STATE = "takeover/state"
RECORDER_STATE = "recorder/state"

MARKS = "episode/marks"
EPISODE_STATE = "episode/state"
START = "take/start"
PAUSE = "take/pause"
KEEP = "take/keep"
KEEP_SUCCESS = "take/keep_success"
KEEP_FAILURE = "take/keep_failure"
DISCARD = "take/discard"


def pose(name: str) -> str:
    return f"task/{name}"
