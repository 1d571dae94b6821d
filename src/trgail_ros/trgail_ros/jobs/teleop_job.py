"""The nodes of `trgail teleop`."""

import sys
from pathlib import Path

from arm_core.runs.folder import free_numbered
from arm_core.support.lookup import DEFAULT_TASK, STANDIN, STANDIN_TASK, profile_name
from arm_sim_bridge.setups.setup import Place, resolve_arm
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec
from trgail_ros.jobs.recording import Recording
from trgail_ros.options import Teleop
from trgail_ros.training.next_commands import command_line

SIMULATED_SPEED = 0.5
DEFAULT_TASKS = {None: DEFAULT_TASK, STANDIN: STANDIN_TASK}  # by --robot


def plan_nodes(options: Teleop) -> list[NodeSpec]:
    default_task = None if options.arm else DEFAULT_TASKS.get(options.robot)
    if options.cameras and default_task:
        default_task = STANDIN_TASK  # The papers' tasks have no cameras.
    setup = resolve_arm(options.task or default_task, options.robot, options.arm)
    setup.check_runnable()
    bag = options.out or free_numbered(Path("bags"), Path(setup.task_name or "arm").stem)
    recording = Recording(bag, setup)
    session = recording.session
    seed = recording.scenes_seed(options.seed)
    # New pictures must have the size of those that the bag holds.
    recorded = [camera for camera in session.cameras or () if camera.name in options.cameras]
    setup = setup.with_layout(setup.layout.with_cameras(recorded))
    speed = options.speed or SIMULATED_SPEED
    arm = ArmNodes(setup, options.namespace, seed, speed, options.vary, options.cameras)

    specs = [
        arm.commander(BRIDGE, "teleop", {"horizon": 0, "last_take": session.last_take}),
        recording.recorder(arm),
        arm.page("teleop", options, recording.where),
        *arm.behind_commander(),
    ]
    seeing = ["--cameras", *arm.cameras] if arm.cameras else []
    afterwards = command_line("bc", bag, *seeing)
    if setup.task_name and setup.place != Place.HARDWARE:
        on_arm = ["--arm", profile_name(setup.robot_path)] if setup.has_other_arm else []
        on_task = ["--task", setup.task_name, *on_arm]
        afterwards = command_line("train", *on_task, "--demos", bag)
        if seeing:
            afterwards = command_line("bc", bag, *on_task, *seeing)
    print(f"Recording {arm}, into {bag}. Ctrl-C ends it.", file=sys.stderr)
    if session.number:
        print(f"The new takes are added to its {session.kept_takes}.", file=sys.stderr)
    print(f"Afterwards: {afterwards}", file=sys.stderr)
    return specs
