"""Run a policy in a simulator, ours or Gymnasium's, to measure it or to record it."""

import math
from collections.abc import Callable

from arm_core.datasets.episode import Episode
from arm_core.rollouts import Act, roll_out
from arm_core.runs.evaluation import Evaluation, evaluate
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.setups.setup import Setup

EVALUATION_ARMS = 250
RECORDING_ARMS = 50  # fixed, so that a short recording is the start of a longer one


def evaluate_in_simulation(
    setup: Setup, start_episode: Callable[[], Act], episodes: int, seed: int, threads: int = 0
) -> Evaluation:
    assert setup.task
    env = setup.simulate(min(episodes, EVALUATION_ARMS), threads)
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
