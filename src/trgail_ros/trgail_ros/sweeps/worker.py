"""Train and evaluate one trial."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from arm_core.datasets.writing import save_episodes
from arm_core.policy.policy_file import load_policy
from arm_core.rollouts import Act
from arm_core.support.arrays import Array
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.sweep_folder import Result, SweepFolder
from trgail_ros.sweeps.trials import Trial, sweep_setup
from trgail_ros.training.evaluating.simulated_episodes import (
    evaluate_in_simulation,
    record_in_simulation,
)
from trgail_ros.training.trgail.running import Watch, run_trgail, simulated_env


def run_trial(
    folder: SweepFolder,
    trial: Trial,
    work: Work,
    threads: int,
    stop: StopRequest,
    watch: Watch = lambda _: None,
) -> None:
    with folder.noting_failure(trial):
        setup = sweep_setup(trial.task)
        facts: Result = {"steps": 0}
        start_episode = _random_actions(setup, trial.seed)
        if trial.settings:
            run = folder.run(trial)
            config, demos = folder.open_run(trial, setup)
            env = simulated_env(config, setup, threads)
            result = run_trgail(run, config, setup, demos, env, stop, quiet=True, watch=watch)
            stop.check()
            demo_success = config.demos.success if config.demos else None
            facts = {"steps": result.steps, "demo_success": demo_success}
            start_episode = load_policy(run.policy).start_episode

        for count in work.recordings:
            recorded = record_in_simulation(setup, start_episode, count, trial.seed, threads)
            save_episodes(folder.demos(trial, count), recorded)
        for count in work.episodes:
            stop.check()
            evaluation = evaluate_in_simulation(setup, start_episode, count, trial.seed, threads)
            folder.save(trial, asdict(evaluation) | facts)


def _random_actions(setup: Setup, seed: int) -> Callable[[], Act]:
    rng = np.random.default_rng(seed)
    bounded = setup.interface if isinstance(setup, ArmSetup) else setup.simulate(1)
    lowest, highest = np.nan_to_num([bounded.lowest, bounded.highest], neginf=-1, posinf=1)

    def act(observations: Array) -> Array:
        shape = (len(observations), setup.layout.action_dim)
        return rng.uniform(lowest, highest, shape)

    return lambda: act
