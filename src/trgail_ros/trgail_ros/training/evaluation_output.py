"""What `trgail eval` prints."""

import json
from dataclasses import asdict

from arm_core.policy.policy_file import Policy
from arm_core.runs.evaluation import Evaluation


def print_evaluation(
    result: Evaluation,
    policy: Policy,
    beta: float,
    task: str,
    rate: float | None,
    as_json: bool,
    on_arm: dict[str, float] | None = None,
) -> None:
    seconds = result.steps_to_success / rate if result.steps_to_success and rate else None
    low, high = policy.beta_range
    extrapolated = not low <= beta <= high
    if as_json:
        more = {"seconds_to_success": seconds, "beta": beta, "extrapolated": extrapolated}
        print(json.dumps({"task": task, **asdict(result), **more, **(on_arm or {})}), flush=True)
        return
    lines = _figures(result, seconds)
    if low < high:
        warning = f", extrapolated: the demos span {low:g} to {high:g}" * extrapolated
        lines["β"] = f"{beta:g}{warning}"
    if on_arm:
        lines["stopped"] = f"{on_arm['stopped']} episodes, which count as failures"
        lines["missed periods"] = f"{on_arm['missed_periods']:.2%}"
    print(f"{task}, {result.episodes:,} fresh episodes")
    print(*(f"{name:17} {value}" for name, value in lines.items()), sep="\n", flush=True)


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
