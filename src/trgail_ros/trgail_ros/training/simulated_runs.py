"""Run a saved policy in a simulator, ours or Gymnasium's, to measure it or to record it."""

import math
from collections.abc import Callable
from pathlib import Path

from arm_core.datasets.episode import Episode
from arm_core.policy.policy_file import Policy, load_policy
from arm_core.rollouts import Act, Environment, roll_out
from arm_core.runs.evaluation import Evaluation, evaluate
from arm_core.spaces.layout import mismatches
from arm_core.support.errors import InputError
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv, GymnasiumTask
from arm_sim_bridge.gymnasium_tasks.task import AnyTask, find_task

EVALUATION_ARMS = 250
RECORDING_ARMS = 50  # fixed, so that a short recording is the start of a longer one


def make_env(task: AnyTask, most_arms: int, threads: int = 0) -> Environment:
    if isinstance(task, GymnasiumTask):
        return GymnasiumEnv(task)
    # Not imported before, because a Gymnasium task may need an older MuJoCo.
    from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv

    return ArmVectorEnv(task.name, most_arms, threads)


def load_for_task(path: Path, name: str | None) -> tuple[Policy, AnyTask]:
    """The policy and the task to run it on, by default its own."""
    policy = load_policy(path)
    name = policy.task if name is None else name
    if name is None:
        raise InputError(f"{path}: was cloned from demos of no known task. Name one with --task.")
    task = find_task(name)
    if wrong := mismatches(policy.layout, task.layout):
        raise InputError(f"{path}: does not fit {name}: {'; '.join(wrong)}. Choose another --task.")
    return policy, task


def evaluate_in_simulation(
    task: AnyTask, start_episode: Callable[[], Act], episodes: int, seed: int, threads: int = 0
) -> Evaluation:
    env = make_env(task, min(episodes, EVALUATION_ARMS), threads)
    return evaluate(env, start_episode, episodes, seed, task.trajectory_score)


def record(
    start_episode: Callable[[], Act], task: AnyTask, episodes: int, seed: int, threads: int = 0
) -> list[Episode]:
    """Episodes as they come, failures included."""
    env, recorded = make_env(task, RECORDING_ARMS, threads), list[Episode]()
    for batch in range(math.ceil(episodes / env.arms)):
        rollout = roll_out(env, start_episode(), derive_seed(seed, Stream.RECORDING, batch))
        recorded += rollout.episodes(task.layout, task.name)
    return recorded[:episodes]
