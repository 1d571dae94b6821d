"""The node of `trgail sim`."""

import sys

from arm_core.support.lookup import DEFAULT_TASK, STANDIN_TASK
from arm_sim_bridge.setups.setup import resolve_arm
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec, Parameters, across_hosts
from trgail_ros.options import Sim


def plan_nodes(options: Sim) -> list[NodeSpec]:
    usual_task = STANDIN_TASK if options.cameras else DEFAULT_TASK
    setup = resolve_arm(options.task or (None if options.arm else usual_task), None, options.arm)
    setup.check_runnable()
    arm = ArmNodes(setup, options.namespace, cameras=options.cameras)
    task = setup.task_name or options.arm
    print(f"Simulating {task} with topics under {arm.namespace}. Ctrl-C stops.", file=sys.stderr)
    mode = "remote" if options.remote else "realtime"
    own: Parameters = {"mode": mode, "seed": options.seed}
    sim = arm.node(BRIDGE, "sim", arm.setup_parameters | own, ends_job=True)
    return [across_hosts(sim) if options.remote else sim]
