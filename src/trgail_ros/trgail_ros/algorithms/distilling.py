"""Teach a plain MLP to act as another policy does, whatever that one's network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.network import PolicyNetwork
from arm_core.rollouts import Act, Environment, roll_out
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.algorithms.hyperparameters import Settings
from trgail_ros.algorithms.starting_policy import clone_demos

type StartEpisode = Callable[[], Act]

MOST_DEMOS = 100
NOISY_COPIES = 8  # of each demo, which show how the teacher acts beside it
NOISE = 0.1  # of each column's spread in the demos
ROUNDS = 3  # of rollouts: the teacher's, and then the student's own, as in DAgger
EPISODES_PER_ROUND = 64


def distil(
    student: PolicyNetwork,
    teacher: StartEpisode,
    demos: Sequence[Episode],
    simulator: Environment | None,
    settings: Settings,
    seed: int,
    check_stop: Callable[[], None],
) -> None:
    """The teacher is asked in the demos' states and, with a `simulator`, in rollouts too."""
    settings = replace(settings, clone_updates=max(settings.clone_updates, 500), clone_noise=0.0)
    lessons = _lessons_near(demos[:MOST_DEMOS], teacher, seed)
    if simulator is None:
        clone_demos(student, lessons, settings, seed, check_stop)
        return

    @torch.inference_mode()
    def student_acts(observations: Array) -> Array:
        return student(torch.from_numpy(observations)).numpy()

    batches = math.ceil(EPISODES_PER_ROUND / simulator.arms)
    for number in range(ROUNDS):
        for batch in range(number * batches, (number + 1) * batches):
            check_stop()
            act = student_acts if number else teacher()
            rollout = roll_out(simulator, act, derive_seed(seed, Stream.CLONING, 1 + batch))
            observations = rollout.observations[:-1]
            lessons += _lessons(student.layout, observations, rollout.lengths, teacher)
        clone_demos(student, lessons, settings, seed, check_stop)


def _lessons_near(demos: Sequence[Episode], teacher: StartEpisode, seed: int) -> list[Episode]:
    rng = np.random.default_rng(derive_seed(seed, Stream.CLONING))
    spread = NOISE * np.concatenate([demo.observations for demo in demos]).std(0)
    lessons = []
    for demo in demos:
        noise = spread * rng.standard_normal((len(demo), 1 + NOISY_COPIES, len(spread)))
        noise[:, 0] = 0
        observations = (demo.observations[:, None] + noise).astype(np.float32)
        lengths = np.full(1 + NOISY_COPIES, len(demo))
        lessons += _lessons(demo.layout, observations, lengths, teacher)
    return lessons


def _lessons(
    layout: Layout, observations: Array, lengths: Array, teacher: StartEpisode
) -> list[Episode]:
    """Episodes of `observations` (T, episodes, obs_dim), with the teacher's actions."""
    act = teacher()
    actions = np.stack([act(step) for step in observations])
    return [
        Episode(layout, observations[:length, index], actions[:length, index])
        for index, length in enumerate(lengths)
    ]
