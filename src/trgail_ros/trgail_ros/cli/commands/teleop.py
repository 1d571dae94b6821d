"""`trgail teleop`."""

import sys
from dataclasses import replace
from pathlib import Path

from arm_core.runs.folder import free_numbered
from arm_core.spaces.arm_interface import robot_mismatches
from arm_core.support.errors import InputError
from arm_core.support.lookup import DEFAULT_TASK, STANDIN, STANDIN_TASK
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.arms import choose_arm
from trgail_ros.jobs.nodes import NodeSpec, Parameters
from trgail_ros.jobs.supervisor import supervise
from trgail_ros.options.commands import Teleop
from trgail_ros.training.next_commands import command_line

SIMULATED_SPEED = 0.5


def run(options: Teleop) -> None:
    supervise(plan(options))


def plan(options: Teleop) -> list[NodeSpec]:
    name = options.task or {None: DEFAULT_TASK, STANDIN: STANDIN_TASK}.get(options.robot)
    task = None if name is None else load_task(name)
    arm = choose_arm(options.robot, task, options.namespace, options.seed)
    arm = replace(arm, speed=options.speed or SIMULATED_SPEED)
    if wrong := robot_mismatches(arm.layout, arm.profile):
        raise InputError(f"{options.robot}: {'; '.join(wrong)}. Choose another --task.")
    bag = options.out or free_numbered(Path("bags"), Path(name or "arm").stem)
    if bag.exists() and (not bag.is_dir() or any(bag.iterdir())):
        raise InputError(f"{bag}: already holds a recording or other files. Choose another --out.")
    what: Parameters = {"layout": arm.layout.to_json(), "task": task.name if task else ""}
    teleop = arm.commander("arm_sim_bridge", "teleop_node", "teleop", what | {"horizon": 0})
    where: Parameters = {"bag": str(bag.absolute()), "robot": arm.robot}
    recorder = arm.spec("arm_sim_bridge", "recorder_node", "recorder", what | where)
    specs = arm.nodes(teleop, recorder, arm.page("teleop", options, where))
    learn = ("train", "--task", task.name, "--demos") if task and not arm.hardware else ("bc",)
    print(f"Recording {arm}, into {bag}. Ctrl-C ends it.", file=sys.stderr)
    print(f"Afterwards: {command_line(*learn, bag)}", file=sys.stderr)
    return specs
