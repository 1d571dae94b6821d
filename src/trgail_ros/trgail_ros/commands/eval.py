"""`trgail eval`."""

import json
from dataclasses import asdict

from arm_core.evaluation import Evaluation
from arm_sim_bridge.gymnasium_tasks import GymnasiumTask
from trgail_ros.options import Eval
from trgail_ros.simulated_runs import evaluate_in_simulation, load_for_task

EPISODES, GYMNASIUM_EPISODES = 1000, 20


def run(options: Eval) -> None:
    policy, task = load_for_task(options.policy, options.task)
    beta = policy.beta if options.beta is None else options.beta
    episodes = options.episodes or (
        GYMNASIUM_EPISODES if isinstance(task, GymnasiumTask) else EPISODES
    )
    result = evaluate_in_simulation(
        task, lambda: policy.start_episode(beta, extrapolate=True), episodes, options.seed
    )
    steps = result.steps_to_success
    seconds = steps / task.rate if steps and task.rate else None
    low, high = policy.beta_range
    extrapolated = not low <= beta <= high
    if options.json:
        more = {"seconds_to_success": seconds, "beta": beta, "extrapolated": extrapolated}
        print(json.dumps({"task": task.name, **asdict(result), **more}))
        return
    lines = _figures(result, seconds)
    if low < high:
        warning = f", extrapolated: the demos span {low:g} to {high:g}" * extrapolated
        lines["β"] = f"{beta:g}{warning}"
    print(f"{task.name}, {result.episodes:,} fresh episodes")
    print(*(f"{name:17} {value}" for name, value in lines.items()), sep="\n")


def _figures(result: Evaluation, seconds: float | None) -> dict[str, str]:
    lines = {"success": "not judged by this task"}
    if result.success_interval:
        low, high = result.success_interval
        lines["success"] = f"{result.success_rate:.1%} (95% interval {low:.1%} to {high:.1%})"
    if result.steps_to_success:
        steps = f"{result.steps_to_success:.1f} steps"
        lines["time to success"] = f"{seconds:.2f} s ({steps})" if seconds else steps
    if result.trajectory_score is not None:
        lines["trajectory score"] = f"{result.trajectory_score:.4f} m"
    return lines | {"return": f"{result.mean_return:.1f}"}
