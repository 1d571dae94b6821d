"""`trgail eval` as a function."""

import itertools
import os
from dataclasses import replace
from typing import Any, Literal, overload

import pydantic

from arm_core.rollouts.variation import Variation
from arm_core.support.atomic_files import creating
from arm_core.support.errors import InputError
from arm_core.support.settings_files import parse, read_yaml
from arm_core.support.stopping import Interrupted
from arm_sim_bridge.setups.setup import ArmSetup
from trgail_ros.api.keywords import checked_options
from trgail_ros.jobs.run_job import plan_evaluation_nodes
from trgail_ros.jobs.supervisor import supervise
from trgail_ros.options import Eval
from trgail_ros.training.evaluating.policy_setup import policy_in_simulation
from trgail_ros.training.evaluating.result import EvaluateResult
from trgail_ros.training.evaluating.sensitivity import Sensitivity, measure_sensitivity
from trgail_ros.training.evaluating.simulated_episodes import evaluate_in_simulation

EPISODES_ON_MANY_ARMS = 1000
EPISODES_ON_ONE_ARM = 20
EPISODES_FOR_EACH_DIFFERENCE = 200


@overload
def evaluate(
    policy: str | os.PathLike[str], *, sensitivity: Literal[True], **options: Any
) -> Sensitivity: ...
@overload
def evaluate(
    policy: str | os.PathLike[str], *, sensitivity: Literal[False] = False, **options: Any
) -> EvaluateResult: ...
def evaluate(policy: str | os.PathLike[str], **options: Any) -> EvaluateResult | Sensitivity:
    """Measure a policy's success on fresh episodes, simulated or on an arm.

    The keywords are the options of `trgail eval`, as in `evaluate("runs/mine", episodes=200)`.
    What is wrong raises `TrgailError`.
    """
    checked = checked_options(Eval, {"policy": policy, **options})
    if checked.sensitivity:
        return _sensitivity(checked)
    return _in_simulation(checked) if checked.robot is None else _on_an_arm(checked)


def _in_simulation(options: Eval) -> EvaluateResult:
    variation = parse(Variation, read_yaml(options.vary), options.vary) if options.vary else None
    policy, setup = policy_in_simulation(
        options.policy, options.task, options.arm, options.task_args
    )
    assert setup.task
    beta = policy.beta if options.beta is None else options.beta
    usual = EPISODES_ON_MANY_ARMS if isinstance(setup, ArmSetup) else EPISODES_ON_ONE_ARM
    evaluation = evaluate_in_simulation(
        setup,
        lambda: policy.start_episode(beta, extrapolate=True),
        options.episodes or usual,
        options.seed,
        variation=variation,
    )
    return EvaluateResult.of(evaluation, policy, beta, setup.task.name, setup.task.rate)


def _sensitivity(options: Eval) -> Sensitivity:
    # matplotlib is slow to import, and a plain evaluation draws nothing.
    from arm_core.support.html_reports import to_png
    from trgail_ros.training.evaluating.sensitivity_plot import plot_sensitivity

    policy, setup = policy_in_simulation(
        options.policy, options.task, options.arm, options.task_args
    )
    if not isinstance(setup, ArmSetup):
        raise InputError(f"{setup.task_name}: is not our simulator's, so it cannot be varied.")
    folder = options.policy if options.policy.is_dir() else options.policy.parent
    paths = (folder / f"sensitivity-{number}.png" for number in itertools.count(1))
    plot = next(path for path in paths if not os.path.lexists(path))
    with creating(plot) as scratch:
        result = measure_sensitivity(
            setup,
            lambda: policy.start_episode(options.beta, extrapolate=True),
            options.episodes or EPISODES_FOR_EACH_DIFFERENCE,
            options.seed,
        )
        scratch.write_bytes(to_png(plot_sensitivity(result)))
    return replace(result, plot=plot)


def _on_an_arm(options: Eval) -> EvaluateResult:
    if options.task_args:
        raise InputError("--task-args is for a Gymnasium id, which has no arm. Leave it out.")
    specs = plan_evaluation_nodes(options, options.episodes or EPISODES_ON_ONE_ARM)
    result = supervise(specs, pydantic.TypeAdapter(EvaluateResult).validate_python)
    if result is None:  # The node alone was told to stop.
        raise Interrupted
    return result
