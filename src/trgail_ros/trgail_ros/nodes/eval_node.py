"""Measures a policy on one arm in real time.

Parameters: `policy`, `task`, `beta`, `episodes`, `json`, and those of `commanding.connect`.
"""

from contextlib import closing, suppress

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.policy.policy_file import load_policy
from arm_core.rollouts import Rollout, roll_out
from arm_core.runs.evaluation import summarise
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import connect
from arm_sim_bridge.safety.terminal import say
from trgail_ros.training.evaluation_output import print_evaluation


def measure(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    policy = load_policy(node.declare_parameter("policy", "").value)
    task = node.declare_parameter("task", "").value
    beta = number_parameter(node, "beta", policy.beta)
    episodes = node.declare_parameter("episodes", 1).value
    as_json = node.declare_parameter("json", False).value
    rollouts, stopped = list[Rollout](), 0
    try:
        with (
            closing(connect(node, executor, stop, policy.layout)) as env,
            suppress(KeyboardInterrupt),
        ):
            while len(rollouts) < episodes:
                rollout = roll_out(env, policy.start_episode(beta), seed=0)
                if env.stopped:
                    stopped += 1
                elif not env.has_judge:
                    rollout.success[-1] = rollout.rewards[-1] = env.ask_outcome()
                rollouts.append(rollout)
                ending = (
                    "stopped" if env.stopped else ("failure", "success")[rollout.success[-1].item()]
                )
                say(f"Episode {len(rollouts)} of {episodes}: {ending}.")
    finally:
        # Episodes on an arm are dear, so those that are done count, however it ends.
        if rollouts:
            more = {"stopped": stopped, "missed_periods": env.missed_periods / env.periods}
            result = summarise(rollouts)
            print_evaluation(result, policy, beta, task, policy.layout.rate, as_json, more)


def main() -> None:
    run_node("eval", measure)


if __name__ == "__main__":
    main()
