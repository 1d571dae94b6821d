"""Run a policy in a simulator, ours or Gymnasium's, to measure it or to record it."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from arm_core.datasets.episode import Episode
from arm_core.rollouts import Act, Environment, roll_out
from arm_core.rollouts.variation import Variation
from arm_core.runs.evaluation import Evaluation, evaluate
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.scratch_arrays import scratch_array
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.setups.setup import ArmSetup, Setup

EVALUATION_ARMS = 250
RECORDING_ARMS = 50  # fixed, so that a short recording is the start of a longer one


def evaluate_in_simulation(
    setup: Setup,
    start_episode: Callable[[], Act],
    episodes: int,
    seed: int,
    threads: int = 0,
    variation: Variation | None = None,
) -> Evaluation:
    assert setup.task
    with closing(_simulate(setup, min(episodes, EVALUATION_ARMS), threads, variation)) as env:
        return evaluate(env, start_episode, episodes, seed, setup.task.trajectory_score)


def record_in_simulation(
    setup: Setup,
    start_episode: Callable[[], Act],
    episodes: int,
    seed: int,
    threads: int = 0,
    variation: Variation | None = None,
    scratch_folder: Path | None = None,
) -> list[Episode]:
    """Episodes as they come, failures included. Any pictures wait in `scratch_folder`."""
    recorded: list[Episode] = []
    with closing(_simulate(setup, RECORDING_ARMS, threads, variation)) as env:
        stores: dict[str, Array] = {}
        for batch in range(math.ceil(episodes / env.arms)):
            batch_seed = derive_seed(seed, Stream.RECORDING, batch)
            rollout = roll_out(env, start_episode(), batch_seed, keep_pictures=True)
            stores = stores or {
                name: scratch_array((episodes, len(seen) - 1, *seen.shape[2:]), scratch_folder)
                for name, seen in rollout.pictures.items()
            }
            for episode in rollout.episodes(setup.layout, setup.task_name)[
                : episodes - len(recorded)
            ]:
                images = {name: store[len(recorded)] for name, store in stores.items()}
                for name, pictures in images.items():
                    pictures[:] = episode.images[name]
                recorded.append(replace(episode, images=images))
    return recorded


def _simulate(setup: Setup, arms: int, threads: int, variation: Variation | None) -> Environment:
    if variation is None:
        return setup.simulate(arms, threads)
    if not (isinstance(setup, ArmSetup) and setup.task):
        raise InputError(f"{setup.task_name}: is not our simulator's, so it cannot be varied.")
    setup.task.check_variation(variation)
    return setup.with_tracker_errors(setup.simulate(arms, threads, variation), variation)
