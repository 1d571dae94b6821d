"""Load demos as a command's options ask."""

import re
from dataclasses import replace

from arm_core.datasets import load_episodes
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.episode import Episode
from arm_core.datasets.fields import for_task, select_fields
from arm_core.robot.profile import RobotProfile
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import DEFAULT_RATE, arm_layout
from arm_core.spaces.layout import HAND, Layout
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import STANDIN, STANDIN_TASK
from arm_sim_bridge.gymnasium_tasks import GymnasiumTask
from arm_sim_bridge.gymnasium_tasks.task import AnyTask, find_task
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.options.commands import DemoOptions

OUTCOMES = {"success": True, "failure": False, "unknown": None}


def load_demos(options: DemoOptions) -> tuple[list[Episode], AnyTask | None]:
    """The episodes, and the task if its simulator can run them."""
    task = None if options.task is None else find_task(options.task)
    robot, layout = _arm(options.robot, task)
    bag = BagOptions(options.joints, robot, layout, options.split, tuple(map(_cut, options.cuts)))
    episodes = load_episodes(options.demos, options.mask, bag)
    with naming(options.demos):
        if options.fields:
            episodes = select_fields(episodes, options.fields)
        if task and layout:
            episodes = for_task(episodes, task.name, layout, in_order=bool(options.fields))
        elif robot and layout and episodes[0].layout.joints != layout.joints:
            raise InputError(f"is not known to be of {options.robot}. Leave out --robot.")
        if options.outcomes:
            if len(options.outcomes) != len(episodes):
                counts = f"{len(episodes)} episodes, and --outcomes gives {len(options.outcomes)}"
                raise InputError(f"has {counts}. Give one for each.")
            pairs = zip(episodes, options.outcomes, strict=True)
            episodes = [replace(episode, outcome=OUTCOMES[word]) for episode, word in pairs]
    simulated = isinstance(task, GymnasiumTask) or (
        task and task.has_scene and layout == task.layout
    )
    return episodes, task if simulated else None


def _arm(name: str | None, task: AnyTask | None) -> tuple[RobotProfile | None, Layout | None]:
    if isinstance(task, GymnasiumTask):
        if name is not None:
            raise InputError(f"{task.name} is not run on an arm. Leave out --robot.")
        return None, task.layout
    if task:
        robot = task.robot if name in (None, STANDIN) else load_robot(name)
        return robot, arm_layout(robot, task.rate, task.poses, task.gripper)
    if name is None:
        return None, None
    robot = load_task(STANDIN_TASK).robot if name == STANDIN else load_robot(name)
    return robot, arm_layout(robot, DEFAULT_RATE, [HAND], gripper=False)


def _cut(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(\d+\.?\d*)-(\d+\.?\d*)", text)
    if not match or not float(match[1]) < float(match[2]) < 1e9:
        raise InputError(f"--cuts has '{text}'. Give seconds from the bag's start, as in 2-14.5.")
    return float(match[1]), float(match[2])
