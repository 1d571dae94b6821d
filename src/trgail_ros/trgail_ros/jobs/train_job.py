"""The nodes of `trgail train`. Planning them also makes the run's folder."""

import os
import shlex
import sys

from arm_core.support.topic_names import SUCCESS
from trgail_ros.jobs.arm_nodes import BRIDGE, ArmNodes
from trgail_ros.jobs.node_specs import DISCOVERY, NodeSpec, Parameters, across_hosts
from trgail_ros.options import Train
from trgail_ros.training.trgail.handover import leave_demos
from trgail_ros.training.trgail.plan import plan_training
from trgail_ros.training.trgail.run_config import RunConfig


def plan_nodes(options: Train) -> list[NodeSpec]:
    plan = plan_training(options)
    config = plan.config
    arm = ArmNodes(plan.setup, options.namespace, config.seed, vary=options.vary)
    others = arm.behind_commander() if config.replay else []
    if options.page:
        others.append(arm.page("train", options, {"press": config.press}))

    folder = plan.open_folder(f"on {arm}")
    leave_demos(folder, plan.episodes)
    parameters: Parameters = {
        "run": str(folder.path.absolute()),
        "task": config.task,
        "remote": options.remote,
    }
    if config.replay:
        specs = [arm.commander("trgail_ros", "learner", parameters), *others]
        _route_success(specs, config)
        return specs

    learner = arm.node("trgail_ros", "learner", parameters, ends_job=True)
    if config.success_topic:
        learner.remappings["batch/success"] = config.success_topic
    if options.remote:
        _explain_other_host(config, arm)
        return [across_hosts(spec) for spec in (learner, *others)]
    sim = arm.node(BRIDGE, "sim", arm.setup_parameters | {"mode": "lockstep"})
    return [learner, sim, *others]


def _route_success(specs: list[NodeSpec], config: RunConfig) -> None:
    """On one arm, success comes from the simulator, from the user's node, or from a person."""
    for spec in specs:
        if config.success_topic and spec.name in ("learner", "page"):
            spec.remappings[SUCCESS] = config.success_topic
        elif config.press and spec.name in ("sim", "standin"):
            spec.remappings[SUCCESS] = f"{SUCCESS}_in_simulation"


def _explain_other_host(config: RunConfig, arm: ArmNodes) -> None:
    command = ["trgail", "sim", "--remote", "--task", config.task, "--namespace", arm.namespace]
    if config.arm:
        command += ["--arm", config.arm]
    print(f"On the other host: {shlex.join(command)}", file=sys.stderr)
    if os.environ.get(DISCOVERY) in ("LOCALHOST", "OFF"):
        print(f"Your {DISCOVERY} finds only the hosts in ROS_STATIC_PEERS.", file=sys.stderr)
