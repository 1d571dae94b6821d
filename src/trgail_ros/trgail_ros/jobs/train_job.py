"""The nodes of `trgail train`. Planning them also makes the run's folder."""

import os
import shlex
import sys
from pathlib import Path

from arm_core.support.errors import InputError
from arm_core.support.topic_names import SUCCESS
from arm_sim_bridge.setups.setup import GymnasiumSetup
from trgail_ros.jobs.arm_nodes import BRIDGE, SIMULATED_SUCCESS, ArmNodes
from trgail_ros.jobs.node_specs import (
    DISCOVERY,
    LOCAL_ONLY,
    NodeSpec,
    Parameters,
    across_hosts,
    sim_namespace,
)
from trgail_ros.jobs.recording import Recording
from trgail_ros.options import Train
from trgail_ros.training.trgail.handover import leave_demos
from trgail_ros.training.trgail.plan import TrainingPlan, plan_training
from trgail_ros.training.trgail.run_config import RunConfig


def plan_nodes(options: Train) -> list[NodeSpec]:
    return nodes_for(plan_training(options), options)


def nodes_for(plan: TrainingPlan, options: Train) -> list[NodeSpec]:
    config = plan.config
    if options.record and (isinstance(plan.setup, GymnasiumSetup) or not config.replay):
        remedy = "Give --robot, or leave out --record."
        raise InputError(f"A person can take over only from one arm in real time. {remedy}")
    if isinstance(plan.setup, GymnasiumSetup):  # The learner steps the environment itself.
        namespace = sim_namespace(options.namespace)
        parameters = _open_for_learner(plan, options, "in the learner node")
        return [NodeSpec("trgail_ros", "learner", namespace, parameters, {}, True, LOCAL_ONLY)]
    standin_vary = options.vary if config.robot else None
    classifier = Path(config.success) if config.success else None
    arm = ArmNodes(
        plan.setup, options.namespace, config.seed, vary=standin_vary, success=classifier
    )
    others = arm.behind_commander() if config.replay else []
    if options.page:
        others.append(arm.page("train", options, {"press": config.press}))
    recording = Recording(options.record, plan.setup) if options.record else None
    if recording:
        others.append(recording.recorder(arm))

    parameters = _open_for_learner(plan, options, f"on {arm}")
    if config.replay:
        parameters |= recording.of_takeovers if recording else {}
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


def _open_for_learner(plan: TrainingPlan, options: Train, where: str) -> Parameters:
    """Prepare the run's folder, and return the learner node's parameters."""
    folder = plan.open_folder(where)
    leave_demos(folder, plan.episodes)
    return {"run": str(folder.path.absolute()), "task": plan.config.task, "remote": options.remote}


def _route_success(specs: list[NodeSpec], config: RunConfig) -> None:
    """On one arm, success comes from the simulator, from the user's node, or from a person."""
    for spec in specs:
        if config.press and spec.name == "recorder":
            # A press would seem to hold for ever. The marks give each take's outcome.
            spec.remappings[SUCCESS] = f"{SUCCESS}_unrecorded"
        elif config.success_topic and spec.name in ("learner", "page", "recorder"):
            spec.remappings[SUCCESS] = config.success_topic
        elif config.press and spec.name in ("sim", "standin"):
            spec.remappings[SUCCESS] = SIMULATED_SUCCESS


def _explain_other_host(config: RunConfig, arm: ArmNodes) -> None:
    command = ["trgail", "sim", "--remote", "--task", config.task, "--namespace", arm.namespace]
    if config.arm:
        command += ["--arm", config.arm]
    print(f"On the other host: {shlex.join(command)}", file=sys.stderr)
    if os.environ.get(DISCOVERY) in ("LOCALHOST", "OFF"):
        print(f"Your {DISCOVERY} finds only the hosts in ROS_STATIC_PEERS.", file=sys.stderr)
