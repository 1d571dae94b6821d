"""The learner node. Its parameter `run` is a run folder that `trgail train` has prepared.

PPO also takes `remote`, and the replay learner the parameters of `commanding.connect`.
"""

import gc
import json
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest
from arm_core.support.topic_names import SUCCESS
from arm_sim_bridge.ros.batch_topics import NEARBY, REMOTE
from arm_sim_bridge.ros.lockstep_env import LockstepEnv
from arm_sim_bridge.ros.messages import Diagnostics
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import connect
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.safety.terminal import say

JUDGE_SECONDS = 20


def learn(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    path = node.declare_parameter("run", "").value
    if not path:
        raise InputError("The parameter 'run' is not set. Start this node with train.launch.py.")
    remote = node.declare_parameter("remote", False).value
    # Importing torch takes seconds, in which Ctrl-C must already be handled.
    from trgail_ros.training.history import History
    from trgail_ros.training.progress import describe
    from trgail_ros.training.run_config import RunConfig
    from trgail_ros.training.session import say_what_next, train

    real_time: list[RealtimeEnv] = []

    def make_env(task: str, arms: int) -> LockstepEnv | RealtimeEnv:
        if not (config := RunConfig.read(run)).replay:
            return LockstepEnv(node, executor, stop, task, arms, REMOTE if remote else NEARBY)
        env = connect(node, executor, stop, config.interface().layout)
        real_time.append(env)
        if config.press:
            env.take_presses()
            say("When the task is achieved, type s and Enter, or press the page's button.")
        elif not env.wait(lambda: env.has_judge, JUDGE_SECONDS):
            topic = node.resolve_topic_name(SUCCESS)
            raise InputError(f"Nothing publishes {topic}. Publish it, or start a run with --press.")
        return env

    def watch(history: History, budget: int) -> None:
        points = [(row["steps"], row["success"]) for row in history.validations]
        values = {"steps": history.steps, "budget": budget, "validations": json.dumps(points)}
        diagnostics.publish(describe(history), values)

    run, diagnostics = RunFolder(Path(path)), Diagnostics(node)
    train(run, make_env, stop, watch=watch)
    for env in real_time:
        say(f"{env.missed_periods:,} of {env.periods:,} control periods were missed.")
    say_what_next(run, stop, *["--remote"] * remote)


def main() -> None:
    run_node("learner", learn)
    gc.freeze()  # or Python would spend half a second on sweeping up after torch


if __name__ == "__main__":
    main()
