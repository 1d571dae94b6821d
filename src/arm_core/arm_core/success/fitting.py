"""Learn a classifier of success from takes and their outcomes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from arm_core.datasets.episode import Episode
from arm_core.policy.encoder import PictureEncoder
from arm_core.policy.onnx_graph import PolicyGraph
from arm_core.policy.picture_store import PictureStore
from arm_core.spaces.fields import Field
from arm_core.success.classifier import FORMAT_VERSION, OUTPUT, VERSION_KEY, HeldOut
from arm_core.success.labels import Labels, label_take
from arm_core.success.network import SuccessNetwork, train_network
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.seeds import Stream, derive_seed

NETWORKS = 3
UPDATES = 400  # of each
STREAK = 3  # steps in a row
NEAR_MISS_STEPS = 10  # The last failing steps of a take are the hardest, and get half the weight.
STEPS_AT_ONCE = 256


@dataclass(frozen=True)
class LabelledTake:
    rows: Tensor  # of its pictures in the store
    labels: Labels

    @property
    def has_succeeded(self) -> bool:
        return self.labels.succeeding_from < len(self.rows)


def check_outcomes(episodes: Sequence[Episode]) -> None:
    successes = sum(episode.outcome is True for episode in episodes)
    if successes < NETWORKS:
        raise InputError(
            f"only {successes} of its {len(episodes)} takes are known to succeed, and a classifier "
            f"needs {NETWORKS}. Record more, or label them with --outcomes."
        )


def fit_classifier(
    episodes: Sequence[Episode],
    cameras: Sequence[Field],
    seed: int = 0,
    updates: int = UPDATES,
    check_stop: Callable[[], None] = lambda: None,
    scratch_folder: Path | None = None,
) -> bytes:
    """The content of a classifier's file. Of each take, it uses only the pictures and the outcome.

    Each take is held out from one of three networks, which is tested on it. The classifier is
    the mean of their logits.
    """
    check_outcomes(episodes)
    episodes = [episode for episode in episodes if episode.outcome is not None]
    pictures = PictureStore(PictureEncoder(cameras), episodes, scratch_folder, check_stop)
    takes = []
    for episode in episodes:
        rows = pictures.rows_of([episode])
        takes.append(LabelledTake(rows, label_take(pictures[rows].numpy(), bool(episode.outcome))))
    # So each network gets its share of both outcomes.
    takes.sort(key=lambda take: take.has_succeeded)

    networks = []
    judged = []
    for fold in range(NETWORKS):
        seen = [take for index, take in enumerate(takes) if index % NETWORKS != fold]
        own_seed = derive_seed(seed, Stream.WEIGHTS, fold)
        network = _learn(cameras, pictures, seen, own_seed, updates, check_stop)
        networks.append(network)
        judged += [(take, _verdicts(network, pictures, take)) for take in takes[fold::NETWORKS]]
    return _export(networks, cameras, episodes[0], _count_errors(judged))


def _learn(
    cameras: Sequence[Field],
    pictures: PictureStore,
    takes: Sequence[LabelledTake],
    seed: int,
    updates: int,
    check_stop: Callable[[], None],
) -> SuccessNetwork:
    successes = [take.rows[take.labels.succeeding_from :] for take in takes if take.has_succeeded]
    failures = []
    for take in takes:
        failing = take.rows[: take.labels.failing_until]
        if len(failing):
            failures += [failing, failing[-NEAR_MISS_STEPS:]]
    if not failures:
        raise InputError("its pictures do not change within a take. Give a camera that sees it.")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = SuccessNetwork(cameras)
    generator = torch.Generator().manual_seed(seed)
    train_network(network, pictures, successes, failures, updates, generator, check_stop)
    return network


@torch.no_grad()
def _verdicts(network: SuccessNetwork, pictures: PictureStore, take: LabelledTake) -> Array:
    """What `SuccessClassifier.judge` would say in each step, and in a few after the last."""
    logits = torch.cat([network(pictures[rows]) for rows in take.rows.split(STEPS_AT_ONCE)])
    # The scene stays as it is after the last step.
    looks_achieved = np.pad(logits.numpy() > 0, (0, STREAK - 1), mode="edge")
    return sliding_window_view(np.pad(looks_achieved, (STREAK - 1, 0)), STREAK).all(-1)


def _count_errors(judged: Sequence[tuple[LabelledTake, Array]]) -> HeldOut:
    has_succeeded = np.array([take.has_succeeded for take, _ in judged])
    is_false = np.array([verdicts[: take.labels.failing_until].any() for take, verdicts in judged])
    ends_well = np.array([verdicts[-1] for _, verdicts in judged])
    is_false |= ends_well & ~has_succeeded
    return HeldOut(
        takes=len(judged),
        false_successes=int(is_false.sum()),
        failed_takes=int((~has_succeeded).sum()),
        failed_takes_passed=int((is_false & ~has_succeeded).sum()),
        missed_successes=int((has_succeeded & ~ends_well).sum()),
    )


def _export(
    networks: Sequence[SuccessNetwork], cameras: Sequence[Field], first: Episode, held_out: HeldOut
) -> bytes:
    layout = replace(first.layout, fields=tuple(cameras))
    graph = PolicyGraph(layout, state_dim=0)
    logit = graph.node("Mean", *(network.in_graph(graph) for network in networks))
    metadata = {
        VERSION_KEY: FORMAT_VERSION,
        "layout": layout.to_json(),
        "task": first.task or "",
        "streak": STREAK,
        "held_out": json.dumps(asdict(held_out)),
    }
    return graph.to_scoring_file(OUTPUT, graph.node("Sigmoid", logit), metadata)
