"""The learner node.

Parameters: `run`, a folder that `trgail train` has prepared, and its `task`. PPO also takes
`remote`, and the replay learner the parameters of `node_parameters.connect` and `TakeoverEnv`.
"""

import gc
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.rollouts import Environment
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError
from arm_core.support.node_outcomes import hand_over_result, is_awaited
from arm_core.support.stopping import StopRequest
from arm_core.support.topic_names import SUCCESS
from arm_core.support.trust import trust
from arm_sim_bridge.ros.batch_topics import NEARBY, REMOTE
from arm_sim_bridge.ros.lockstep_env import LockstepEnv
from arm_sim_bridge.ros.messages import Diagnostics
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import connect, parameter
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.ros.takeover_env import TakeoverEnv
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.setups.setup import ArmSetup, GymnasiumSetup, resolve_setup
from trgail_ros.training.trgail.handover import take_demos
from trgail_ros.training.trgail.run_config import RunConfig

if TYPE_CHECKING:
    from trgail_ros.training.trgail.trainer import Trainer

SECONDS_TO_FIND_SUCCESS_TOPIC = 20


def learn(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    path = parameter(node, "run", "")
    if not path:
        raise InputError("The parameter 'run' is not set. Start this node with train.launch.py.")
    folder = RunFolder(Path(path))
    config = RunConfig.read(folder)
    demos = take_demos(folder)
    trust(parameter(node, "task", ""))
    setup = resolve_setup(config.task, config.robot, config.arm)
    if config.cameras and isinstance(setup, ArmSetup):
        setup = setup.without_tracker().seeing(demos[0].layout)
    is_remote = parameter(node, "remote", False)
    # Importing torch takes seconds, in which Ctrl-C must already be handled.
    from trgail_ros.training.trgail.running import hand_turns, run_trgail, simulated_env

    env: Environment
    arm = None
    if isinstance(setup, GymnasiumSetup):
        env = simulated_env(config, setup)
    elif config.replay:
        arm = connect(node, executor, stop, setup.layout)
        may_turn = config.settings.actions != "hand" or hand_turns(folder, config, setup, demos)
        env = TakeoverEnv(node, arm, may_turn)
        _await_source_of_success(node, arm, config)
    else:
        assert setup.task
        patience = REMOTE if is_remote else NEARBY
        env = LockstepEnv(
            node, executor, stop, setup.task, config.arms, patience, config.settings.vary
        )
    diagnostics = Diagnostics(node)
    result = run_trgail(
        folder, config, setup, demos, env, stop, watch=lambda t: _publish(diagnostics, t)
    )

    if arm:
        say(f"{arm.missed_periods:,} of {arm.periods:,} control periods were missed.")
    if is_remote:
        result = replace(result, resume_options=("--remote",))
    hand_over_result(asdict(result))
    if not is_awaited():
        print(result.closing_lines(), flush=True)


def _await_source_of_success(node: Node, env: RealtimeEnv, config: RunConfig) -> None:
    if config.press:
        env.take_presses()
        say("When the task is achieved, type s and Enter, or press the page's button.")
    elif not env.wait(lambda: env.has_judge, SECONDS_TO_FIND_SUCCESS_TOPIC):
        topic = node.resolve_topic_name(SUCCESS)
        raise InputError(f"Nothing publishes {topic}. Publish it, or start a run with --press.")


def _publish(diagnostics: Diagnostics, trainer: "Trainer") -> None:
    if not trainer.has_begun:
        return
    status = trainer.status()
    points = [(row["steps"], row["success"]) for row in trainer.history.validations]
    values = {"steps": status.done, "budget": status.total, "validations": json.dumps(points)}
    values["exploring"] = json.dumps(trainer.history.exploring_curve())
    diagnostics.publish(status.text, values)


def main() -> None:
    run_node("learner", learn)
    gc.freeze()  # or Python would spend half a second on sweeping up after torch


if __name__ == "__main__":
    main()
