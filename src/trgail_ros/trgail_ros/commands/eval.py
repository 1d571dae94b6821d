"""`trgail eval`."""

import json
from dataclasses import asdict

from trgail_ros.options import Eval
from trgail_ros.simulated_runs import evaluate_in_simulation, load_for_task


def run(options: Eval) -> None:
    policy, task = load_for_task(options.policy, options.task)
    result = evaluate_in_simulation(
        task, lambda: policy.start_episode(options.beta), options.episodes, options.seed
    )
    if options.json:
        print(json.dumps({"task": task, **asdict(result)}))
        return
    low, high = result.success_interval
    print(
        f"{task}, {result.episodes:,} fresh episodes\n"
        f"success           {result.success_rate:.1%} (95% interval {low:.1%} to {high:.1%})\n"
        f"trajectory score  {result.trajectory_score:.4f} m\n"
        f"shaped return     {result.mean_return:.1f}"
    )
