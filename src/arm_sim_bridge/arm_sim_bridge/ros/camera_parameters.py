"""From a node's parameters to the cameras of its job."""

import json
from typing import TYPE_CHECKING

from rclpy.node import Node

from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_sim_bridge.safety.camera_watch import CameraSizes, sizes_of

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task


def read_cameras(node: Node, layout: Layout | None = None) -> CameraSizes:
    """The layout's, and those of `cameras`: JSON that gives each name a size or null."""
    if not node.has_parameter("cameras"):
        node.declare_parameter("cameras", "{}")
    given = json.loads(node.get_parameter("cameras").value)
    sizes = {name: (size[0], size[1]) if size else None for name, size in given.items()}
    return {**sizes, **sizes_of(layout.cameras if layout else ())}


def read_simulated_cameras(node: Node, task: "Task") -> list[Field]:
    """One without a size gets the task's usual one."""
    return [
        Field.image(name, *size) if size else task.camera_fields([name])[0]
        for name, size in read_cameras(node).items()
    ]
