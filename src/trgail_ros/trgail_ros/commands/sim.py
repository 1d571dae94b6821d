"""`trgail sim`."""

import sys

from arm_sim_bridge.tasks import load_task
from trgail_ros.jobs.nodes import NodeSpec, sim_namespace, sim_nodes
from trgail_ros.jobs.supervisor import require_ros, supervise
from trgail_ros.options import Sim


def run(options: Sim) -> None:
    supervise(plan(options))


def plan(options: Sim) -> list[NodeSpec]:
    require_ros()
    task, namespace = load_task(options.task), sim_namespace(options.namespace, "arm")
    print(f"Simulating {task.name} with topics under {namespace}. Ctrl-C stops.", file=sys.stderr)
    return sim_nodes(task.name, options.seed, namespace)
