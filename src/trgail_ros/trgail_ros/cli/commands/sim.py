"""`trgail sim`."""

import sys

from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.nodes import NodeSpec, Parameters, across_hosts, sim_namespace, sim_node
from trgail_ros.jobs.supervisor import require_ros, supervise
from trgail_ros.options.commands import Sim


def run(options: Sim) -> None:
    supervise(plan(options))


def plan(options: Sim) -> list[NodeSpec]:
    require_ros()
    task, namespace = load_task(options.task), sim_namespace(options.namespace, "arm")
    task.scene()  # which says so if there is none
    print(f"Simulating {task.name} with topics under {namespace}. Ctrl-C stops.", file=sys.stderr)
    mode = "remote" if options.remote else "realtime"
    parameters: Parameters = {"task": task.name, "mode": mode, "seed": options.seed}
    spec = sim_node(namespace, parameters, ends_job=True)
    return [across_hosts(spec) if options.remote else spec]
