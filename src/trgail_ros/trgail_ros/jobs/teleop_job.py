"""The nodes of `trgail teleop`."""

import sys
from pathlib import Path

from arm_core.runs.folder import free_numbered
from arm_core.support.errors import InputError
from arm_core.support.lookup import DEFAULT_TASK, STANDIN, STANDIN_TASK, profile_name
from arm_sim_bridge.setups.setup import Place, resolve_arm
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec, Parameters
from trgail_ros.options import Teleop
from trgail_ros.training.next_commands import command_line

SIMULATED_SPEED = 0.5
DEFAULT_TASKS = {None: DEFAULT_TASK, STANDIN: STANDIN_TASK}  # by --robot


def plan_nodes(options: Teleop) -> list[NodeSpec]:
    default_task = None if options.arm else DEFAULT_TASKS.get(options.robot)
    setup = resolve_arm(options.task or default_task, options.robot, options.arm)
    setup.check_runnable()
    arm = ArmNodes(setup, options.namespace, options.seed, options.speed or SIMULATED_SPEED)
    bag = options.out or free_numbered(Path("bags"), Path(setup.task_name or "arm").stem)
    if bag.exists() and (not bag.is_dir() or any(bag.iterdir())):
        raise InputError(f"{bag}: already holds a recording or other files. Choose another --out.")

    where: Parameters = {"bag": str(bag.absolute())}
    specs = [
        arm.commander(BRIDGE, "teleop", {"horizon": 0}),
        arm.node(BRIDGE, "recorder", arm.setup_parameters | where),
        arm.page("teleop", options, where),
        *arm.behind_commander(),
    ]
    afterwards = command_line("bc", bag)
    if setup.task_name and setup.place != Place.HARDWARE:
        on_arm = ["--arm", profile_name(setup.robot_path)] if setup.has_other_arm else []
        afterwards = command_line("train", "--task", setup.task_name, *on_arm, "--demos", bag)
    print(f"Recording {arm}, into {bag}. Ctrl-C ends it.", file=sys.stderr)
    print(f"Afterwards: {afterwards}", file=sys.stderr)
    return specs
