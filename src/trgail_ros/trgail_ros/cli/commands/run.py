"""`trgail run`."""

import sys

from trgail_ros.jobs.arms import policy_on_arm
from trgail_ros.jobs.nodes import NodeSpec
from trgail_ros.jobs.supervisor import supervise
from trgail_ros.options.commands import Run


def run(options: Run) -> None:
    supervise(plan(options))


def plan(options: Run) -> list[NodeSpec]:
    arm, parameters = policy_on_arm(options)
    parameters["episodes"] = options.episodes or 0
    print(f"Running {options.policy} on {arm}. Ctrl-C stops.", file=sys.stderr)
    policy = arm.commander("synergy_bc_ros", "policy_node", "policy", parameters)
    return arm.nodes(policy, *([arm.page("run", options)] if options.page else []))
