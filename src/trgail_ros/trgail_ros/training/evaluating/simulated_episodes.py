"""Run a policy in a simulator, ours or Gymnasium's, to measure it or to record it."""

import math
from collections.abc import Callable

from arm_core.datasets.episode import Episode
from arm_core.rollouts import Act, roll_out
from arm_core.rollouts.variation import Variation
from arm_core.runs.evaluation import Evaluation, evaluate
from arm_core.support.errors import InputError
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
    arms = min(episodes, EVALUATION_ARMS)
    if variation is None:
        env = setup.simulate(arms, threads)
    elif isinstance(setup, ArmSetup) and setup.task:
        setup.task.check_variation(variation)
        env = setup.with_tracker_errors(setup.simulate(arms, threads, variation), variation)
    else:
        raise InputError(f"{setup.task_name}: is not our simulator's, so it cannot be varied.")
    return evaluate(env, start_episode, episodes, seed, setup.task.trajectory_score)


def record_in_simulation(
    setup: Setup, start_episode: Callable[[], Act], episodes: int, seed: int, threads: int = 0
) -> list[Episode]:
    """Episodes as they come, failures included."""
    env = setup.simulate(RECORDING_ARMS, threads)
    recorded = []
    for batch in range(math.ceil(episodes / env.arms)):
        rollout = roll_out(env, start_episode(), derive_seed(seed, Stream.RECORDING, batch))
        recorded += rollout.episodes(setup.layout, setup.task_name)
    return recorded[:episodes]
