"""Train and evaluate one trial, in a process of its own."""

import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from arm_core.datasets import save_episodes
from arm_core.errors import TrgailError
from arm_core.policy import load_policy
from arm_core.rollouts import Act
from arm_core.runs import RunFolder
from arm_core.stopping import INTERRUPTED, StopRequest
from arm_sim_bridge.envs import ArmVectorEnv
from arm_sim_bridge.tasks import load_task
from trgail_ros.simulated_runs import evaluate_in_simulation, record
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.trials import Trial
from trgail_ros.training.run_config import Demos, RunConfig
from trgail_ros.training.session import train


def work(
    results: Results, trial: Trial, episodes: Iterable[int], records: Iterable[int], threads: int
) -> None:
    """Evaluate on each number of `episodes`. An expert also records each count in `records`."""
    stop = StopRequest.on_signals()
    try:
        task = load_task(trial.task)
        facts: dict[str, Any] = {"steps": 0}
        start_episode: Callable[[], Act] = partial(
            _random_actions, trial, np.random.default_rng(trial.seed)
        )
        if trial.method != "random":
            facts = _train(results, trial, stop, threads)
            policy = load_policy(results.run(trial))
            start_episode = policy.start_episode
            for count in records:
                save_episodes(
                    results.demos(trial, count),
                    record(start_episode, task, count, trial.seed, threads),
                )
        for count in episodes:
            stop.check()
            found = evaluate_in_simulation(task, start_episode, count, trial.seed, threads)
            results.save(trial, asdict(found) | facts)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        details = "" if isinstance(error, TrgailError) else traceback.format_exc()
        results.error(trial).write_text(f"{error}\n{details}")
        sys.exit(1)


def _train(results: Results, trial: Trial, stop: StopRequest, threads: int) -> dict[str, Any]:
    assert trial.settings
    demos = trial.demos
    if trial.expert and trial.expert_demos:
        demos = Demos.check(results.demos(trial.expert, trial.expert_demos), None, trial.task)
    run = RunFolder(results.run(trial))
    config = RunConfig(trial.task, trial.seed, demos, trial.settings, trial.steps)
    if run.config.exists():
        run.write_config(asdict(config))  # the demos may have moved with the sweep
    else:
        config.create_run(run.path)
    history = train(run, partial(ArmVectorEnv, threads=threads), stop, quiet=True)
    stop.check()
    return {"steps": history.steps, "demo_success": demos and demos.success}


def _random_actions(trial: Trial, rng: np.random.Generator) -> Act:
    contract = load_task(trial.task).contract
    low, high = contract.lowest, contract.highest
    return lambda observations: rng.uniform(low, high, (len(observations), len(low)))
