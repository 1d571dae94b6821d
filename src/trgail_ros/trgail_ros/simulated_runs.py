"""Run a saved policy in the simulator, to measure it or to record it."""

import math
from collections.abc import Callable
from pathlib import Path

from arm_core.episode import Episode
from arm_core.errors import InputError
from arm_core.evaluation import Evaluation, evaluate
from arm_core.layout import mismatches
from arm_core.policy import Policy, load_policy
from arm_core.rollouts import Act, Stream, derive_seed, roll_out
from arm_sim_bridge.envs import ArmVectorEnv
from arm_sim_bridge.tasks import load_task

EVALUATION_ARMS = 250
RECORDING_ARMS = 50  # fixed, so that a short recording is the start of a longer one


def load_for_task(path: Path, task: str | None) -> tuple[Policy, str]:
    """The policy and the task to run it on, by default its own."""
    policy = load_policy(path)
    task = policy.task if task is None else task
    if wrong := mismatches(policy.layout, load_task(task).layout):
        raise InputError(f"{path}: does not fit {task}: {'; '.join(wrong)}. Choose another --task.")
    return policy, task


def evaluate_in_simulation(
    task: str, start_episode: Callable[[], Act], episodes: int, seed: int, threads: int = 0
) -> Evaluation:
    env = ArmVectorEnv(task, min(episodes, EVALUATION_ARMS), threads)
    return evaluate(env, start_episode, episodes, seed, env.task.trajectory_score)


def record(policy: Policy, episodes: int, seed: int, threads: int = 0) -> list[Episode]:
    """Episodes as they come, failures included."""
    env = ArmVectorEnv(policy.task, RECORDING_ARMS, threads)
    recorded: list[Episode] = []
    for batch in range(math.ceil(episodes / RECORDING_ARMS)):
        rollout = roll_out(env, policy.start_episode(), derive_seed(seed, Stream.RECORDING, batch))
        recorded += rollout.episodes(env.task.layout, policy.task)
    return recorded[:episodes]
