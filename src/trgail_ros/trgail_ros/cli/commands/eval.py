"""`trgail eval`."""

from arm_core.support.errors import InputError
from arm_sim_bridge.gymnasium_tasks import GymnasiumTask
from trgail_ros.jobs.arms import policy_on_arm
from trgail_ros.jobs.supervisor import supervise
from trgail_ros.options.commands import Eval
from trgail_ros.training.evaluation_output import print_evaluation
from trgail_ros.training.simulated_runs import evaluate_in_simulation, load_for_task

EPISODES, SLOW_EPISODES = 1000, 20


def run(options: Eval) -> None:
    if options.robot is not None:
        _on_arm(options)
        return
    policy, task = load_for_task(options.policy, options.task)
    beta = policy.beta if options.beta is None else options.beta
    episodes = options.episodes or (SLOW_EPISODES if isinstance(task, GymnasiumTask) else EPISODES)
    result = evaluate_in_simulation(
        task, lambda: policy.start_episode(beta, extrapolate=True), episodes, options.seed
    )
    print_evaluation(result, policy, beta, task.name, task.rate, options.json)


def _on_arm(options: Eval) -> None:
    arm, parameters = policy_on_arm(options)
    if arm.task is None:
        raise InputError(
            f"{options.policy}: has no task, so no episode ends. Name one with --task."
        )
    parameters |= {"episodes": options.episodes or SLOW_EPISODES, "json": options.json}
    parameters["task"] = arm.task.name
    supervise(arm.nodes(arm.commander("trgail_ros", "eval_node", "eval", parameters)))
