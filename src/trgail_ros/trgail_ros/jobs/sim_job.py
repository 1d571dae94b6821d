"""The node of `trgail sim`."""

import sys

from arm_core.support.lookup import DEFAULT_TASK
from arm_sim_bridge.setups.setup import resolve_arm
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import NodeSpec, Parameters, across_hosts
from trgail_ros.options import Sim


def plan_nodes(options: Sim) -> list[NodeSpec]:
    setup = resolve_arm(options.task or (None if options.arm else DEFAULT_TASK), None, options.arm)
    setup.check_runnable()
    arm = ArmNodes(setup, options.namespace)
    task = setup.task_name or options.arm
    print(f"Simulating {task} with topics under {arm.namespace}. Ctrl-C stops.", file=sys.stderr)
    mode = "remote" if options.remote else "realtime"
    own: Parameters = {"mode": mode, "seed": options.seed}
    sim = arm.node(BRIDGE, "sim", arm.setup_parameters | own, ends_job=True)
    return [across_hosts(sim) if options.remote else sim]
