"""The nodes of `trgail teleop`."""

import sys
from pathlib import Path

from arm_core.runs.folder import free_numbered
from arm_core.support.lookup import DEFAULT_TASK, STANDIN, STANDIN_TASK, profile_name
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.setups.setup import Place, resolve_arm
from arm_sim_bridge.teleop.bag_folder import next_session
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
    bag = options.out or free_numbered(Path("bags"), Path(setup.task_name or "arm").stem)
    session = next_session(bag, setup.task_name, setup.layout)
    seed = options.seed
    if session.number:  # or it would show the scenes of the first session again
        seed = derive_seed(seed, Stream.RECORDING, session.number)
    arm = ArmNodes(setup, options.namespace, seed, options.speed or SIMULATED_SPEED, options.vary)

    where: Parameters = {"bag": str(bag.absolute()), "file": session.file}
    specs = [
        arm.commander(BRIDGE, "teleop", {"horizon": 0, "last_take": session.last_take}),
        arm.node(BRIDGE, "recorder", arm.setup_parameters | where),
        arm.page("teleop", options, where),
        *arm.behind_commander(),
    ]
    afterwards = command_line("bc", bag)
    if setup.task_name and setup.place != Place.HARDWARE:
        on_arm = ["--arm", profile_name(setup.robot_path)] if setup.has_other_arm else []
        afterwards = command_line("train", "--task", setup.task_name, *on_arm, "--demos", bag)
    print(f"Recording {arm}, into {bag}. Ctrl-C ends it.", file=sys.stderr)
    if session.number:
        print(f"The new takes are added to its {session.kept_takes}.", file=sys.stderr)
    print(f"Afterwards: {afterwards}", file=sys.stderr)
    return specs
