"""The learner node. Its parameter `run` is a run folder that `trgail train` has prepared."""

import json
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.errors import InputError
from arm_core.runs import RunFolder
from arm_core.stopping import StopRequest
from arm_sim_bridge.ros.lockstep_env import LockstepEnv
from arm_sim_bridge.ros.messages import Diagnostics
from arm_sim_bridge.ros.running import run_node


def learn(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    path = node.declare_parameter("run", "").value
    if not path:
        raise InputError("The parameter 'run' is not set. Start this node with train.launch.py.")
    # Importing torch takes seconds, in which Ctrl-C must already be handled.
    from trgail_ros.training.history import History
    from trgail_ros.training.progress import describe
    from trgail_ros.training.session import say_what_next, train

    def connect(task: str, arms: int) -> LockstepEnv:
        return LockstepEnv(node, executor, stop, task, arms)

    def watch(history: History, budget: int) -> None:
        points = [(row["steps"], row["success"]) for row in history.validations]
        values = {"steps": history.steps, "budget": budget, "validations": json.dumps(points)}
        diagnostics.publish(describe(history), values)

    run, diagnostics = RunFolder(Path(path)), Diagnostics(node)
    train(run, connect, stop, watch=watch)
    say_what_next(run, stop)


def main() -> None:
    run_node("learner", learn)


if __name__ == "__main__":
    main()
