"""Train and evaluate one trial."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from arm_core.datasets import save_episodes
from arm_core.policy.policy_file import load_policy
from arm_core.rollouts import Act
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.trials import Trial
from trgail_ros.training.session import Watch, train
from trgail_ros.training.simulated_runs import evaluate_in_simulation, record


def run_trial(
    results: Results,
    trial: Trial,
    work: Work,
    threads: int,
    stop: StopRequest,
    watch: Watch | None = None,
) -> None:
    with results.noting_failure(trial):
        task = load_task(trial.task)
        facts: dict[str, Any] = {"steps": 0}
        start_episode: Callable[[], Act] = partial(
            _random_actions, trial, np.random.default_rng(trial.seed)
        )
        if trial.settings:
            run, config = results.open_run(trial)
            history = train(run, partial(ArmVectorEnv, threads=threads), stop, True, watch)
            stop.check()
            facts = {"steps": history.steps, "demo_success": config.demos and config.demos.success}
            start_episode = load_policy(run.policy).start_episode
            for count in work.records:
                demos = record(start_episode, task, count, trial.seed, threads)
                save_episodes(results.demos(trial, count), demos)
        for count in work.episodes:
            stop.check()
            found = evaluate_in_simulation(task, start_episode, count, trial.seed, threads)
            results.save(trial, asdict(found) | facts)


def _random_actions(trial: Trial, rng: np.random.Generator) -> Act:
    interface = load_task(trial.task).interface
    low, high = interface.lowest, interface.highest
    return lambda observations: rng.uniform(low, high, (len(observations), len(low)))
