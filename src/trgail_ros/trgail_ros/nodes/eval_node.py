"""Measures a policy on one arm in real time.

Parameters: `policy`, `task`, `beta`, `episodes`, and those of `node_parameters.connect`.
"""

from contextlib import closing
from dataclasses import asdict, replace

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from arm_core.policy.policy_file import load_policy
from arm_core.rollouts import Act, Rollout, roll_out
from arm_core.runs.evaluation import summarise
from arm_core.support.node_outcomes import hand_over_result
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.node_lifecycle import number_parameter, run_node
from arm_sim_bridge.ros.node_parameters import connect_policy, parameter
from arm_sim_bridge.ros.range_checked_env import RangeCheckedEnv
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.safety.terminal import say
from trgail_ros.training.evaluating.result import EvaluateResult


def measure(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    policy = load_policy(parameter(node, "policy", ""))
    task = parameter(node, "task", "")
    beta = number_parameter(node, "beta", policy.beta)
    episodes = parameter(node, "episodes", 1)

    rollouts: list[Rollout] = []
    with closing(connect_policy(node, executor, stop, policy)) as env:
        try:
            while len(rollouts) < episodes:
                rollouts.append(_run_episode(env, policy.start_episode(beta)))
                say(f"Episode {len(rollouts)} of {episodes}: {_ending(rollouts[-1])}.")
        finally:
            if isinstance(env, RangeCheckedEnv) and env.refused_scenes:
                say(f"Scenes outside the policy's range, which do not count: {env.refused_scenes}.")
            # Episodes on an arm are dear, so those that are done count, however it ends.
            if rollouts:
                result = replace(
                    EvaluateResult.of(summarise(rollouts), policy, beta, task, env.layout.rate),
                    stopped=sum(rollout.stopped is not None for rollout in rollouts),
                    missed_periods=env.missed_periods / env.periods,
                )
                hand_over_result(asdict(result))


def _run_episode(env: RealtimeEnv, act: Act) -> Rollout:
    rollout = roll_out(env, act, seed=0)
    if not (rollout.stopped or env.has_judge):
        succeeded = env.ask_outcome()
        rollout.success[-1] = succeeded
        rollout.rewards[-1] = succeeded
    return rollout


def _ending(rollout: Rollout) -> str:
    if rollout.stopped:
        return "stopped"
    return "success" if rollout.success[-1, 0] else "failure"


def main() -> None:
    run_node("eval", measure)


if __name__ == "__main__":
    main()
