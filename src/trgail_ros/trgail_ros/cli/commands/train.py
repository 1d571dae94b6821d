"""`trgail train`."""

import os
import shlex
import sys

from arm_core.runs.folder import RunFolder
from arm_core.support.stopping import StopRequest
from arm_core.support.topic_names import SUCCESS
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.arms import choose_arm
from trgail_ros.jobs.nodes import (
    DISCOVERY,
    NodeSpec,
    Parameters,
    across_hosts,
    sim_node,
)
from trgail_ros.jobs.supervisor import require_ros, supervise
from trgail_ros.options.commands import Train
from trgail_ros.training.preparation import prepare_run
from trgail_ros.training.run_config import RunConfig


def run(options: Train) -> None:
    if not options.no_ros:
        supervise(plan(options))
        return
    folder, config = prepare_run(options)
    _announce(folder, config, "in one process")
    stop = StopRequest.on_signals()
    from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv
    from trgail_ros.training.session import say_what_next, train

    train(folder, ArmVectorEnv, stop)
    say_what_next(folder, stop, *["--no-ros"] * bool(config.replay))
    stop.check()


def plan(options: Train) -> list[NodeSpec]:
    require_ros()
    folder, config = prepare_run(options)
    arm = choose_arm(config.robot, load_task(config.task), options.namespace, config.seed)
    pages = [arm.page("train", options, {"press": config.press})] * options.page
    run: Parameters = {"run": str(folder.path.absolute()), "remote": options.remote}
    if config.replay is None:
        _announce(folder, config, f"with topics under {arm.namespace}")
        learner = arm.spec("trgail_ros", "learner_node", "learner", run, ends_job=True)
        if config.success_topic:
            learner.remappings["batch/success"] = config.success_topic
        if not options.remote:
            sim = sim_node(arm.namespace, {"task": config.task, "mode": "lockstep"})
            return [learner, sim, *pages]
        words = "sim", "--remote", "--task", config.task, "--namespace", arm.namespace
        print(f"On the other host: {shlex.join(['trgail', *words])}", file=sys.stderr)
        if os.environ.get(DISCOVERY) in ("LOCALHOST", "OFF"):
            print(f"Your {DISCOVERY} finds only the hosts in ROS_STATIC_PEERS.", file=sys.stderr)
        return [across_hosts(spec) for spec in (learner, *pages)]
    _announce(folder, config, f"on {arm}")
    specs = arm.nodes(arm.commander("trgail_ros", "learner_node", "learner", run), *pages)
    for spec in specs:
        if config.success_topic and spec.name in ("learner", "page"):
            spec.remappings[SUCCESS] = config.success_topic
        elif config.press and spec.name in ("sim", "standin"):
            spec.remappings[SUCCESS] = f"{SUCCESS}_in_simulation"
    return specs


def _announce(folder: RunFolder, config: RunConfig, where: str) -> None:
    source = f"{config.demos.count} demos" if config.demos else "its shaped reward"
    print(f"Learning {config.task} from {source} into {folder.path}, {where}.", file=sys.stderr)
