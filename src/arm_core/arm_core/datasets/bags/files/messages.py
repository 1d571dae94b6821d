"""The types of message that are read, and the numbers that are taken from each."""

from typing import NamedTuple

import numpy as np

from arm_core.datasets.bags.conventions import COMMAND_WORDS, has_word
from arm_core.support.arrays import Array
from arm_core.support.message_decoding import Shape

JOINT_STATE = "sensor_msgs/msg/JointState"
POSE = "geometry_msgs/msg/PoseStamped"
TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
ARRAY = "std_msgs/msg/Float64MultiArray"
NUMBER = "std_msgs/msg/Float64"
FLAG = "std_msgs/msg/Bool"
TEXT = "std_msgs/msg/String"

SECOND = 1_000_000_000
MOST_POINTS = 128  # A longer trajectory is a plan, whose points are not needed.


class Content(NamedTuple):
    """What messages of one shape hold. Each column has a row for each message."""

    columns: dict[str, Array]
    joints: tuple[str, ...] = ()
    frame: str = ""


def is_wanted(topic: str, kind: str) -> bool:
    """Whether a topic may hold joints, poses, commands or success."""
    if kind == ARRAY:
        return has_word(topic, COMMAND_WORDS)
    return kind in (JOINT_STATE, POSE, TRAJECTORY, NUMBER, FLAG)


def content_of(shape: Shape, rows: Array, kind: str) -> Content:
    """`rows` are the bytes of messages of this shape."""
    if kind in (NUMBER, FLAG, ARRAY):
        return Content({"data": shape.numbers(rows, "data")})
    read = {POSE: _poses, TRAJECTORY: _trajectories, JOINT_STATE: _joint_states}[kind]
    content = read(shape, rows)
    content.columns["stamp"] = _nanoseconds(shape, rows, "header", "stamp")
    return content


def _nanoseconds(shape: Shape, rows: Array, *path: str | int) -> Array:
    seconds = shape.numbers(rows, *path, "sec")[:, 0].astype(np.int64)
    return seconds * SECOND + shape.numbers(rows, *path, "nanosec")[:, 0]


def _poses(shape: Shape, rows: Array) -> Content:
    """`position` is (messages, 3), and `quaternion` is (messages, 4) as w, x, y, z."""
    position = [shape.numbers(rows, "pose", "position", axis) for axis in "xyz"]
    quaternion = [shape.numbers(rows, "pose", "orientation", axis) for axis in "wxyz"]
    columns = {"position": np.hstack(position), "quaternion": np.hstack(quaternion)}
    return Content(columns, frame=shape.example.header.frame_id.lstrip("/"))


def _trajectories(shape: Shape, rows: Array) -> Content:
    """`points` is (messages, points, joints), and `due` is each point's time from the start."""
    joints = tuple(shape.example.joint_names)
    points = shape.example.points
    has_positions = all(len(point.positions) == len(joints) for point in points)
    if not (joints and has_positions and 0 < len(points) <= MOST_POINTS):
        return Content({}, joints)
    indices = range(len(points))
    positions = [shape.numbers(rows, "points", index, "positions") for index in indices]
    due = [_nanoseconds(shape, rows, "points", index, "time_from_start") for index in indices]
    return Content({"points": np.stack(positions, axis=1), "due": np.stack(due, axis=1)}, joints)


def _joint_states(shape: Shape, rows: Array) -> Content:
    """`position` and `velocity`, or else `effort`, each as (messages, joints) if it is filled."""
    joints = tuple(shape.example.name)
    columns = {}
    for name in ("position", "velocity") if len(shape.example.position) else ("effort",):
        if joints and len(getattr(shape.example, name)) == len(joints):
            with np.errstate(over="ignore"):
                columns[name] = shape.numbers(rows, name).astype(np.float32)
    return Content(columns, joints)
