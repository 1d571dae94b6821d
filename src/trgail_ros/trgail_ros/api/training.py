"""`trgail train` as a function."""

from dataclasses import replace
from typing import Any

import pydantic

from arm_core.support.stopping import Interrupted, catching_signals
from arm_sim_bridge.setups.setup import GymnasiumSetup
from trgail_ros.api.keywords import checked_options
from trgail_ros.jobs.supervisor import supervise
from trgail_ros.jobs.train_job import nodes_for
from trgail_ros.options import Train
from trgail_ros.training.trgail.plan import TrainingPlan, plan_training
from trgail_ros.training.trgail.result import TrainResult


def train(**options: Any) -> TrainResult:
    """Learn a task from demonstrations and a success signal.

    The keywords are the options of `trgail train`, as in `train(task="striker", no_ros=True)`.
    What is wrong raises `TrgailError`. Ctrl-C saves the run and raises `KeyboardInterrupt`.
    """
    checked = checked_options(Train, options)
    plan = plan_training(checked)
    # A Gymnasium environment has no topics, and may be registered only in this process.
    if checked.no_ros or isinstance(plan.setup, GymnasiumSetup):
        return _train_in_this_process(plan)
    specs = nodes_for(plan, checked)
    result = supervise(specs, pydantic.TypeAdapter(TrainResult).validate_python)
    if result is None or not result.is_finished:  # The learner node alone was told to stop.
        raise Interrupted(result)
    return result


def _train_in_this_process(plan: TrainingPlan) -> TrainResult:
    config = plan.config
    folder = plan.open_folder("in one process")
    with catching_signals() as stop:
        # Importing torch takes seconds, in which Ctrl-C must already be handled.
        from trgail_ros.training.trgail.running import run_trgail, simulated_env

        env = simulated_env(config, plan.setup)
        result = run_trgail(folder, config, plan.setup, plan.episodes, env, stop)
    if stop.requested:
        raise Interrupted(replace(result, resume_options=("--no-ros",)))
    return result
